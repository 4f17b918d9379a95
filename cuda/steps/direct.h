// The parts of convolution that use no tensor cores. They take any storage type and read the f32 kernel itself.
#pragma once
#include "cuda/runtime/queue.h"
#include "plan/steps.h"

namespace dusknet::cuda {

// Whether the depthwise kernels can take it: one filter for each channel, and weights that fit in shared memory.
inline bool is_depthwise(const View& x, const View& y, int groups, const Window& window) {
    return groups > 1 && groups == x.shape.channels && groups == y.shape.channels && window.size <= 11;
}

// These heed the bias or norm, the activation and the residual or addend, and none of the other fused parts.
void convolve_depthwise(Queue& queue, const step::Convolve& step);
void convolve_depthwise(Queue& queue, const step::ConvolveBackData& step);
void convolve_depthwise(Queue& queue, const step::ConvolveBackKernel& step);

// The im2col matrix of an f32 map: a row for each pixel of `output`, as [group][tap][channel in the group].
void gather_windows(Queue& queue, const View& x, const Window& window, int groups, const Shape& output, float* matrix);
// Its transpose: each value of dx is the sum of its places in the matrix.
void scatter_windows(Queue& queue, const float* matrix, const Window& window, int groups, const Shape& output,
                     const View& dx);

}  // namespace dusknet::cuda
