#pragma once
#include "cpu/region.h"

namespace dusknet::cpu {

// to[j][i] = from[i][j] * gains[i] for i < rows and j < columns. `gains` is optional.
void transpose(Block from, Block to, int rows, int columns, const float* gains);
// to[j][i] += from[i][j].
void add_transposed(Block from, Block to, int rows, int columns);

}  // namespace dusknet::cpu
