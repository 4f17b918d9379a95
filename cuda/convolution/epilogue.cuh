// What every main loop does with its sums. mma.sync and wgmma leave them in the same places: a warp holds slabs of 16
// rows, and in each, lane l has rows l / 4 and l / 4 + 8 at columns 8 j + 2 (l % 4) and the next, as
// sums[slab][4 j + 2 lower_row + column].
#pragma once
#include "cuda/convolution/product.h"
#include "cuda/runtime/affines.cuh"

namespace dusknet::cuda {

DUSK_DEVICE uint32_t shared_address(const void* pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Keeps a value in a register. The compiler would rather work it out again from the thread's index at each use.
DUSK_DEVICE uint32_t held(uint32_t value) {
    asm volatile("" : "+r"(value));
    return value;
}

DUSK_DEVICE void store_shared(uint32_t address, float low, float high) {
    asm volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(address), "f"(low), "f"(high) : "memory");
}

DUSK_DEVICE Eight load_shared(uint32_t low, uint32_t high) {
    Eight eight;
    asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%8];\nld.shared.v4.f32 {%4, %5, %6, %7}, [%9];"
                 : "=f"(eight[0]), "=f"(eight[1]), "=f"(eight[2]), "=f"(eight[3]), "=f"(eight[4]), "=f"(eight[5]),
                   "=f"(eight[6]), "=f"(eight[7])
                 : "r"(low), "r"(high)
                 : "memory");
    return eight;
}

// A barrier for the Threads threads that hold sums.
template <int Threads>
DUSK_DEVICE void sync_multipliers() {
    asm volatile("bar.sync 1, %0;" ::"n"(Threads) : "memory");
}

// Spreads the next convolution's weights over the grid, `threads` threads to a block, and asks L2 for them.
DUSK_DEVICE void prefetch_next_weights(const Product& product, int thread, int threads) {
    constexpr int line = 64;
#pragma unroll 1
    for (int64_t at = (int64_t{blockIdx.x} * threads + thread) * line; at < product.next_weight_bytes;
         at += int64_t{gridDim.x} * threads * line)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(product.next_weights + at));
}

constexpr int chunk_columns = 32;

template <int Columns, int Warps>
struct EpilogueMemory {
    float gain[Columns], offset[Columns];
    struct alignas(128) Warp {
        float stage[16][chunk_columns];
        float2 totals[Columns];
    } warps[Warps];
};

// Works through a tile in chunks of 32 columns. A chunk passes through shared memory, after which each lane has eight
// neighbouring channels of its rows: loads and stores are 16 bytes, and the loop over chunks need not be unrolled.
// A row's operands for the next chunk are requested as soon as this chunk's are used. No atomics: the partial sums
// take a fixed order.
template <Pass P, int Slabs, int Columns, int Warps>
class Epilogue {
public:
    using Memory = EpilogueMemory<Columns, Warps>;
    static_assert(Columns <= 32 * Warps);

    // For the block's first Warps warps, which make every call together. They finish only `chunks` of their tiles.
    DUSK_DEVICE Epilogue(const Product& product, const Assignment& job, Memory& memory, int warp, Span chunks)
        : product_(product),
          ending_(product.ending),
          memory_(memory),
          mine_(memory.warps[warp]),
          first_channel_(job.bundle * product.columns + job.column),
          real_columns_(product.columns - job.column),
          chunks_{chunks.first, min(chunks.end, divide_up(real_columns_, chunk_columns))} {
        // The swizzle of 16-byte units keeps both the 8-byte stores and the 16-byte loads free of bank conflicts.
        const int row = lane() / 4, quarter = lane() % 4, swizzle = 16 * ((row & 3) << 1 | (row & 1));
        stage_in_ = held(shared_address(mine_.stage[row]) + (8 * quarter ^ swizzle));
        stage_out_ = held(shared_address(mine_.stage[row]) + (32 * quarter ^ swizzle));
        gains_ = held(shared_address(memory.gain));
    }

    // Once, before the first tile is finished.
    DUSK_DEVICE void load_constants() {
        if (const int column = threadIdx.x; column < Columns) {
            const Affine<float> affine =
                channel_affine(ending_.norm, ending_.bias, first_channel_ + min(column, real_columns_ - 1));
            memory_.gain[column] = affine.gain;
            memory_.offset[column] = affine.offset;
            DUSK_UNROLL
            for (auto& warp : memory_.warps) warp.totals[column] = {};
        }
        sync_multipliers<32 * Warps>();
    }

    // The warp's slabs start at `first_row` of the tile, `slab_pitch` rows apart.
    DUSK_DEVICE void begin(const RowTile& tile, int first_row, int slab_pitch) {
        DUSK_UNROLL
        for (int i = 0; i < row_count; ++i) {
            const int row = tile.first + first_row + i / 2 * slab_pitch + i % 2 * 8 + lane() / 4;
            pixels_[i] = row < tile.end ? row : -1;
            if (P == Pass::back_data && product_.x.phases * product_.y.phases > 1 && row < tile.end) {
                const Position at = product_.grid.position(row);
                const int y = at.y * product_.y.phases + tile.phase_y, x = at.x * product_.x.phases + tile.phase_x;
                pixels_[i] = contains(ending_.output.shape, y, x) ? pixel_at(ending_.output.shape, at.image, y, x) : -1;
            }
            addends_[i] = norm_inputs_[i] = {};
            request(i, chunks_.first);
        }
    }

    DUSK_DEVICE void finish(const float (&sums)[Slabs][Columns / 2]) {
#pragma unroll 1
        for (int chunk = chunks_.first; chunk < chunks_.end; ++chunk) {
            DUSK_UNROLL
            for (int slab = 0; slab < Slabs; ++slab) {
                __syncwarp();
                stage<0, Columns / chunk_columns>(sums[slab], chunk);
                __syncwarp();
                finish_slab(slab, column_in(chunk));
                request(2 * slab, chunk + 1);
                request(2 * slab + 1, chunk + 1);
            }
        }
    }

    // Leaves what the block has summed since the last call as one row of the partial sums.
    DUSK_DEVICE void leave_partial_sums(int row) {
        if (!ending_.partials) return;
        sync_multipliers<32 * Warps>();
        const int column = chunks_.first * chunk_columns + threadIdx.x;
        if (column < chunks_.end * chunk_columns && column < real_columns_) {
            float2 sum{};
            DUSK_UNROLL
            for (auto& warp : memory_.warps) {
                float2& total = warp.totals[column];
                sum.x += total.x, sum.y += total.y, total = {};
            }
            ending_.partials.at(row, first_channel_ + column) = sum;
        }
        sync_multipliers<32 * Warps>();
    }

private:
    static constexpr int row_count = 2 * Slabs, lower_row_bytes = 8 * chunk_columns * sizeof(float);

    DUSK_DEVICE static int lane() { return threadIdx.x % 32; }
    DUSK_DEVICE static int column_in(int chunk) { return chunk * chunk_columns + 8 * (lane() % 4); }

    DUSK_DEVICE bool is_real(int i, int column) const { return pixels_[i] >= 0 && column < real_columns_; }

    DUSK_DEVICE void request(int i, int chunk) {
        const int column = column_in(chunk);
        const bool is_wanted = chunk < chunks_.end && is_real(i, column);
        if (is_wanted && ending_.addend) addends_[i] = narrow_bits(ending_.addend, pixels_[i], first_channel_ + column);
        if (P == Pass::back_data && is_wanted && ending_.norm_input)
            norm_inputs_[i] = narrow_bits(ending_.norm_input, pixels_[i], first_channel_ + column);
    }

    // Registers cannot be indexed, so this searches for the code that names the chunk's.
    template <int First, int End>
    DUSK_DEVICE void stage(const float (&sums)[Columns / 2], int chunk) {
        if constexpr (End - First > 1) {
            constexpr int middle = (First + End) / 2;
            if (chunk < middle)
                stage<First, middle>(sums, chunk);
            else
                stage<middle, End>(sums, chunk);
        } else {
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i)
                store_shared((stage_in_ ^ i / 2 * 32) + i % 2 * lower_row_bytes, sums[16 * First + 2 * i],
                             sums[16 * First + 2 * i + 1]);
        }
    }

    DUSK_DEVICE Affines load_affines(int column) const {
        const uint32_t gain = gains_ + 4 * column, offset = gain + 4 * Columns;
        return {load_shared(gain, gain + 16), load_shared(offset, offset + 16)};
    }

    template <class Work>
    DUSK_DEVICE static void both_rows(Work work) {
        work(0);
        work(1);
    }

    // A warp here has a scheduler almost to itself, so branches and waits are what it pays for. Each choice is made
    // once for both rows, and rows outside the map are worked out too, but not stored.
    DUSK_DEVICE void finish_slab(int slab, int column) {
        Eight values[2];
        both_rows([&](int row) {
            values[row] = load_shared(stage_out_ + row * lower_row_bytes, (stage_out_ ^ 16) + row * lower_row_bytes);
        });
        if (P == Pass::forward && !ending_.is_bare) {
            const Affines affines = load_affines(column);
            with_known_curve(ending_.activation, [&](Activation activation) {
                both_rows([&](int row) { activate_eight(activation, values[row] = affines(values[row])); });
            });
        }
        uint4 bits[2];
        with_known_type(ending_.output.type, [&](Type type) {
            if (ending_.addend) both_rows([&](int row) { values[row] += unpack(addends_[2 * slab + row], type); });
            both_rows([&](int row) { bits[row] = pack(values[row], type); });
            if (type == Type::f16 && (probe_for_overflow(bits[0]) | probe_for_overflow(bits[1])) != 0)
                both_rows([&](int row) {
                    if (is_real(2 * slab + row, column))
                        note_overflow(ending_.overflow, bits[row], real_columns_ - column);
                });
        });
        store(slab, column, bits);
        if (ending_.partials) add_to_sums(slab, column, bits);
    }

    DUSK_DEVICE void store(int slab, int column, const uint4 (&bits)[2]) const {
        const auto store_both = [&](auto place_of) {
            both_rows([&](int row) {
                uint4& place = narrow_bits(ending_.output, place_of(pixels_[2 * slab + row]), first_channel_ + column);
                if (is_real(2 * slab + row, column)) place = bits[row];
            });
        };
        const int scale = P == Pass::forward ? ending_.upsample : 1;
        if (scale == 1) {
            store_both([](int pixel) { return pixel; });
        } else {
#pragma unroll 1
            for (int down = 0; down < scale; ++down)
#pragma unroll 1
                for (int across = 0; across < scale; ++across)
                    store_both([&](int pixel) {
                        const auto [line, x] = product_.grid.width.divide(pixel);
                        return (line * scale + down) * ending_.output.shape.width + x * scale + across;
                    });
        }
    }

    // Of the rounded values, as a step of their own would see them.
    DUSK_DEVICE void add_to_sums(int slab, int column, const uint4 (&bits)[2]) {
        Eight sums{}, products{};
        both_rows([&](int row) {
            Eight values, factors;
            with_known_type(ending_.output.type, [&](Type type) {
                values = unpack(pixels_[2 * slab + row] >= 0 ? bits[row] : uint4{}, type);
                factors = P == Pass::forward ? values : unpack(norm_inputs_[2 * slab + row], type);
            });
            if (P == Pass::back_data) activate_back(ending_.activation, load_affines(column)(factors), values);
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i) sums[i] += values[i], products[i] += values[i] * factors[i];
        });
        float2& total = mine_.totals[column + lane() / 4];
        total = {total.x + sum_over_rows(sums), total.y + sum_over_rows(products)};
    }

    // Sums value lane() / 4 over the eight lanes that share these columns. Each exchange halves the values in play.
    DUSK_DEVICE static float sum_over_rows(Eight values) {
        DUSK_UNROLL
        for (int half = 4; half > 0; half /= 2) {
            const bool is_upper = (lane() & 4 * half) != 0;
            DUSK_UNROLL
            for (int i = 0; i < half; ++i) {
                const float kept = is_upper ? values[i + half] : values[i],
                            sent = is_upper ? values[i] : values[i + half];
                values[i] = kept + __shfl_xor_sync(~0U, sent, 4 * half);
            }
        }
        return values[0];
    }

    const Product& product_;
    const Ending& ending_;
    Memory& memory_;
    typename Memory::Warp& mine_;
    int first_channel_, real_columns_;
    Span chunks_;
    uint32_t stage_in_, stage_out_, gains_;
    int pixels_[row_count];  // of the operands, or -1
    uint4 addends_[row_count], norm_inputs_[row_count];
};

// A kernel gradient's tile goes out as it lies: four lanes fill a 32-byte sector.
template <int Slabs, int Columns>
DUSK_DEVICE void store_gradient(const Product& product, const Assignment& job, int first_row, int slab_pitch,
                                const float (&sums)[Slabs][Columns / 2]) {
    const KernelLayout& layout = product.layout;
    const int lane = threadIdx.x % 32, pitch = layout.pitch(), row_length = layout.taps * pitch;
    const int row = first_row + lane / 4;
    float* corner = product.gradient + int64_t{job.rank} * layout.packed_count() +
                    (job.bundle * product.rows + row) * row_length + 2 * (lane % 4);
    DUSK_UNROLL
    for (int chunk = 0; chunk < Columns / chunk_columns; ++chunk) {
        float2 before[4][2 * Slabs] = {};
        const auto each_pair = [&](auto visit) {
            DUSK_UNROLL
            for (int j = 0; j < 4; ++j) {
                const auto [tap, channel] = product.tap_columns.divide(job.column + chunk * chunk_columns + 8 * j);
                DUSK_UNROLL
                for (int i = 0; i < 2 * Slabs; ++i) {
                    const int down = i / 2 * slab_pitch + i % 2 * 8;
                    if (tap < layout.taps && channel < pitch && row + down < product.rows)
                        visit(*reinterpret_cast<float2*>(corner + down * row_length + tap * pitch + channel),
                              before[j][i], &sums[i / 2][16 * chunk + 4 * j + i % 2 * 2]);
                }
            }
        };
        if (product.adds_gradient)
            each_pair([](const float2& place, float2& old, const float* /*pair*/) { old = place; });
        each_pair([](float2& place, const float2& old, const float* pair) {
            place = {old.x + pair[0], old.y + pair[1]};
        });
    }
}

}  // namespace dusknet::cuda
