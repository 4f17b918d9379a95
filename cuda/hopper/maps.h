#pragma once
#include <cuda.h>

#include "cuda/convolution/product.h"

namespace dusknet::cuda {

// What TMA is told of a product's operands. The maps have the true channel counts, so padding arrives as zeros.
struct TensorMaps {
    CUtensorMap windows;  // of the gathered map
    CUtensorMap matrix;   // the weights, or a kernel gradient's dy, as (channel, tap, line)
};

// Whether the strides, corners and tap offsets fit the fields of an im2col map.
bool suits_tma(const Product& product);

TensorMaps make_maps(Pass pass, const Tile& tile, const Product& product);

}  // namespace dusknet::cuda
