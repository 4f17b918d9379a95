// Convolution steps on 16-bit maps, with all their fused parts.
#pragma once
#include "cuda/runtime/queue.h"
#include "plan/steps.h"

namespace dusknet::cuda {

void convolve_on_tensor_cores(Queue& queue, const step::Convolve& step);
void convolve_on_tensor_cores(Queue& queue, const step::ConvolveBackData& step);
void convolve_on_tensor_cores(Queue& queue, const step::ConvolveBackKernel& step);

}  // namespace dusknet::cuda
