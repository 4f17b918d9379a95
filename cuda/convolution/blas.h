// The bare products of convolution in f32, through cuBLAS and the im2col matrix. None heeds a fused part.
#pragma once
#include "cuda/runtime/queue.h"
#include "plan/steps.h"

namespace dusknet::cuda {

void convolve_with_blas(Queue& queue, const step::Convolve& step);
void convolve_with_blas(Queue& queue, const step::ConvolveBackData& step);
void convolve_with_blas(Queue& queue, const step::ConvolveBackKernel& step);

}  // namespace dusknet::cuda
