#pragma once
#include "cuda/runtime/eight.cuh"
#include "math/batch_norm.h"

namespace dusknet::cuda {

// One channel's norm or bias, whichever is present.
DUSK_DEVICE Affine<float> channel_affine(const Norm& norm, const View& bias, int channel) {
    if (!norm) return {1, bias ? bias.at<float>()[channel] : 0};
    return norm_as_affine(norm.mean.at<float>()[channel], norm.variance.at<float>()[channel],
                          norm.scale.at<float>()[channel], norm.shift.at<float>()[channel]);
}

struct Affines {
    Eight gain, offset;

    DUSK_DEVICE Eight operator()(Eight x) const {
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) x[i] = Affine<float>{gain[i], offset[i]}(x[i]);
        return x;
    }
};

}  // namespace dusknet::cuda
