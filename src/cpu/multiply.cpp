#include "cpu/multiply.h"

#include <array>
#include <utility>

#include "cpu/lookahead.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/multiply.cpp"
#include <hwy/foreach_target.h>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dusknet::cpu::HWY_NAMESPACE {
namespace {

constexpr int registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
constexpr int panel_vectors = registers / 8;

// The sums, one row of b and one value of a fill the vector registers. Each row also takes an address register.
constexpr int most_rows(int vectors) { return lanes == 1 ? 4 : std::min(8, (registers - 1 - vectors) / vectors); }

struct Fetch {
    const char* next;
    int64_t step_bytes;
};

template <int Rows, int Vectors>
HWY_INLINE void finish_tile(const Product& p, int first_row, Vec (&sums)[Rows][Vectors]) {
    const Part last(p.columns - (Vectors - 1) * lanes);
    const int* pixels = p.pixels + first_row;
    const auto add = [&](const float* matrix, int64_t pitch) DUSK_LAMBDA {
        DUSK_UNROLL for (int m = 0; m < Rows; ++m) {
            const float* row = matrix + pixels[m] * pitch;
            DUSK_UNROLL for (int v = 0; v < Vectors; ++v) {
                sums[m][v] += v + 1 < Vectors ? load(row + v * lanes) : last.load(row + v * lanes);
            }
        }
    };
    float* const c = p.c;
    const int64_t pitch = p.pitch;
    if (p.accumulates) add(c, pitch);
    if (p.bias != nullptr) add(p.bias, 0);
    if (p.slope != 1) {
        const Vec slope = splat(p.slope);
        DUSK_UNROLL for (int m = 0; m < Rows; ++m) {
            DUSK_UNROLL for (int v = 0; v < Vectors; ++v) sums[m][v] = rectify(sums[m][v], slope);
        }
    }
    if (p.residual != nullptr) add(p.residual, p.residual_pitch);
    DUSK_UNROLL for (int m = 0; m < Rows; ++m) {
        float* row = c + pixels[m] * pitch;
        DUSK_UNROLL for (int v = 0; v + 1 < Vectors; ++v) store(sums[m][v], row + v * lanes);
        last.store(sums[m][Vectors - 1], row + (Vectors - 1) * lanes);
    }
}

template <int Rows, int Vectors, bool Depthwise>
void multiply_tiles(const Product& p, int first_row, int end_row, Fetch& fetch) {
    const char* next = fetch.next;
    const int64_t step_bytes = fetch.step_bytes;
    for (; first_row < end_row; first_row += Rows) {
        if (p.lookahead != nullptr) p.lookahead->advance(Rows * p.columns * p.depth);
        const float* a[Rows];
        Vec sums[Rows][Vectors];
        DUSK_UNROLL for (int m = 0; m < Rows; ++m) {
            a[m] = p.a + p.rows[first_row + m];
            DUSK_UNROLL for (int v = 0; v < Vectors; ++v) sums[m][v] = zero();
        }
        const float* b = p.b;
        for (const int *step = p.steps, *end = step + p.depth; step != end; ++step, b += Vectors * lanes) {
            const int64_t offset = *step;
            Vec weights[Vectors];
            DUSK_UNROLL for (int v = 0; v < Vectors; ++v) weights[v] = load(b + v * lanes);
            if constexpr (Vectors > 1) {  // a tile of one vector has no load to spare
                __builtin_prefetch(next, 0, 2);
                next += step_bytes;
            }
            DUSK_UNROLL for (int m = 0; m < Rows; ++m) {
                const Vec value = Depthwise ? load(a[m] + offset) : splat(a[m][offset]);
                DUSK_UNROLL for (int v = 0; v < Vectors; ++v) sums[m][v] = hn::MulAdd(value, weights[v], sums[m][v]);
            }
        }
        finish_tile(p, first_row, sums);
    }
    fetch.next = next;
}

// Tiles of two neighbouring heights cover the rows, so that none is left nearly empty.
template <int Vectors, bool Depthwise, int... Heights>
void multiply_rows(const Product& p, std::integer_sequence<int, Heights...> /*heights less one*/) {
    static constexpr std::array kernels = {&multiply_tiles<Heights + 1, Vectors, Depthwise>...};
    const int tiles = divide_up<int>(p.row_count, kernels.size());
    const int height = p.row_count / tiles, tall_rows = p.row_count % tiles * (height + 1);
    const int64_t step_bytes = divide_up<int64_t>(p.upcoming_count * sizeof(float), std::max(1, tiles * p.depth));
    Fetch fetch{reinterpret_cast<const char*>(p.upcoming_count > 0 ? p.upcoming : p.b),
                std::min<int64_t>(step_bytes, 64)};
    if (tall_rows > 0) kernels[height](p, 0, tall_rows, fetch);
    kernels[height - 1](p, tall_rows, p.row_count, fetch);
}

template <int Vectors>
void multiply_columns(const Product& p) {
    if constexpr (Vectors > 1)
        if (p.columns <= (Vectors - 1) * lanes) return multiply_columns<Vectors - 1>(p);
    multiply_rows<Vectors, false>(p, std::make_integer_sequence<int, most_rows(Vectors)>());
}

void multiply(const Product& p) {
    if (p.row_count == 0) return;
    if (p.depthwise) return multiply_rows<1, true>(p, std::make_integer_sequence<int, most_rows(1)>());
    multiply_columns<panel_vectors>(p);
}

int tile_rows(int columns) { return most_rows(divide_up(columns, lanes)); }

VectorUnit vector_unit() {
    return {HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET), lanes, panel_vectors * lanes};
}

}  // namespace
}  // namespace dusknet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dusknet::cpu {

HWY_EXPORT(multiply);
HWY_EXPORT(tile_rows);
HWY_EXPORT(vector_unit);

void multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply)(product); }
int tile_rows(int columns) { return HWY_DYNAMIC_DISPATCH(tile_rows)(columns); }
VectorUnit vector_unit() { return HWY_DYNAMIC_DISPATCH(vector_unit)(); }

}  // namespace dusknet::cpu
#endif
