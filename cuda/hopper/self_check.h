#pragma once
#include "cuda/convolution/tiles.h"
#include "cuda/runtime/device.h"

namespace dusknet::cuda {

// Whether the Hopper kernel for this product gives the same bits as mma.sync on a small convolution of whole numbers.
// Each kernel is tried once in a process, and one that fails is named on standard error.
bool passes_self_check(Device& device, const ProductShape& shape, const Tile& tile, Type type);

}  // namespace dusknet::cuda
