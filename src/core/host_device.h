#pragma once

// Marks a formula that both compilers read, so that it is written once for both back ends.
#ifdef __CUDACC__
#define DUSK_HD __host__ __device__ __forceinline__
#else
#define DUSK_HD inline __attribute__((always_inline))
#endif

namespace dusknet {

template <class T>
DUSK_HD constexpr T divide_up(T value, T divisor) {
    return (value + divisor - 1) / divisor;
}

template <class T>
DUSK_HD constexpr T round_up(T value, T multiple) {
    return divide_up(value, multiple) * multiple;
}

}  // namespace dusknet
