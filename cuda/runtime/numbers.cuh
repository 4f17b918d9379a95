// Reading and writing a View whose type is known only at run time. The branch on it is uniform, so it is nearly free.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "core/view.h"
#include "cuda/runtime/launch.cuh"

namespace dusknet::cuda {

DUSK_DEVICE float load(const View& view, int64_t pixel, int channel) {
    if (view.type == Type::f32) return view.at<float>(pixel)[channel];
    if (view.type == Type::f16) return __half2float(view.at<__half>(pixel)[channel]);
    return __bfloat162float(view.at<__nv_bfloat16>(pixel)[channel]);
}

DUSK_DEVICE void store(const View& view, int64_t pixel, int channel, float value) {
    if (view.type == Type::f32)
        view.at<float>(pixel)[channel] = value;
    else if (view.type == Type::f16)
        view.at<__half>(pixel)[channel] = __float2half_rn(value);
    else
        view.at<__nv_bfloat16>(pixel)[channel] = __float2bfloat16_rn(value);
}

}  // namespace dusknet::cuda
