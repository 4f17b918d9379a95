// Four by four, in the 128-bit vectors that every processor has: memory sets the pace.
#include "cpu/transpose.h"

#include <array>
#include <cstring>

namespace dusknet::cpu {
namespace {

using Four = float __attribute__((vector_size(16)));

DUSK_HD Four load(const float* from) {
    Four value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

DUSK_HD std::array<Four, 4> turned(Block from, int i, int j) {
    const Four a = load(from.at(i, j)), b = load(from.at(i + 1, j));
    const Four c = load(from.at(i + 2, j)), d = load(from.at(i + 3, j));
    const Four ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5), ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const Four cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5), cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    return {__builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5), __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7),
            __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5),
            __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7)};
}

template <bool Adds>
void move(Block from, Block to, int rows, int columns, const float* gains) {
    constexpr int side = 16;  // squares of whole cache lines
    const int whole_rows = rows / 4 * 4, whole_columns = columns / 4 * 4;
    for (int top = 0; top < whole_rows; top += side)
        for (int j = 0; j < whole_columns; j += 4)
            for (int i = top; i < std::min(top + side, whole_rows); i += 4) {
                const std::array<Four, 4> square = turned(from, i, j);
                const Four gain = gains != nullptr ? load(gains + i) : Four{1, 1, 1, 1};
#pragma GCC unroll 4
                for (int k = 0; k < 4; ++k) {
                    const Four value = Adds ? load(to.at(j + k, i)) + square[k] : square[k] * gain;
                    std::memcpy(to.at(j + k, i), &value, sizeof value);
                }
            }
    for (int i = 0; i < rows; ++i)
        for (int j = i < whole_rows ? whole_columns : 0; j < columns; ++j)
            *to.at(j, i) = Adds ? *to.at(j, i) + *from.at(i, j) : *from.at(i, j) * (gains != nullptr ? gains[i] : 1);
}

}  // namespace

void transpose(Block from, Block to, int rows, int columns, const float* gains) {
    move<false>(from, to, rows, columns, gains);
}

void add_transposed(Block from, Block to, int rows, int columns) { move<true>(from, to, rows, columns, nullptr); }

}  // namespace dusknet::cpu
