// Batch norm of one channel: z = scale * (x - mean) / sqrt(variance + 1e-5) + shift.
#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

template <class T>
DUSK_HD T inverse_deviation(T variance) {
    return 1 / std::sqrt(variance + T(1e-5));
}

template <class T>
struct Affine {
    T gain, offset;
    DUSK_HD T operator()(T x) const { return x * gain + offset; }
};

template <class T>
DUSK_HD Affine<T> norm_as_affine(T mean, T variance, T scale, T shift) {
    const T gain = scale * inverse_deviation(variance);
    return {gain, shift - mean * gain};
}

// dx = gain * dz + slope * x + offset.
template <class T>
struct NormGradient {
    T gain, slope, offset;
    DUSK_HD T operator()(T dz, T x) const { return gain * dz + slope * x + offset; }
};

// mean_dz and mean_dz_normal are the batch's means of dz and of dz * (x - mean) / deviation.
// Both are 0 when the statistics are constants.
template <class T>
DUSK_HD NormGradient<T> norm_gradient(T mean, T variance, T scale, T mean_dz, T mean_dz_normal) {
    const T inverse = inverse_deviation(variance);
    const T gain = scale * inverse;
    const T slope = -gain * inverse * mean_dz_normal;
    return {gain, slope, -gain * mean_dz - slope * mean};
}

// Moves the running statistics toward a batch of `count` values. A batch that overflowed leaves them alone.
template <class T>
DUSK_HD void track_statistics(T& running_mean, T& running_variance, T mean, T variance, int64_t count, T weight) {
    if (!std::isfinite(mean) || !std::isfinite(variance)) return;
    const T unbiased = count > 1 ? variance * T(count) / T(count - 1) : variance;
    running_mean += weight * (mean - running_mean);
    running_variance += weight * (unbiased - running_variance);
}

}  // namespace dusknet
