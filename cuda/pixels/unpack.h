#pragma once
#include <cuda_runtime_api.h>

#include "math/pixels/pixel_view.h"

namespace dusknet::cuda {

// Writes colour as RGB bytes, or depth as float metres, with no gaps. Both are in the GPU's memory. One launch.
void unpack(const PixelView& pixels, void* plain, cudaStream_t stream);

}  // namespace dusknet::cuda
