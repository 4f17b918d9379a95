// Darknet's less common activations. They take a step of their own, which keeps the convolutions' epilogues small.
#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

enum class RareCurve : uint8_t { relu6, hardtan, lhtan, plse, ramp, stair, hard_mish, tanh, loggy, elu, selu, gelu };
constexpr int rare_curve_count = static_cast<int>(RareCurve::gelu) + 1;

template <class T>
struct Tangent {
    T value, slope;
};

// Slope `within` between the knees, and `beyond` outside them.
template <class T>
DUSK_HD Tangent<T> three_lines(T x, T low, T high, T within, T beyond, T at_zero = 0) {
    const T above = x < low ? low : x, inner = above > high ? high : above;
    return {at_zero + within * inner + beyond * (x - inner), inner == x ? within : beyond};
}

template <class T>
DUSK_HD Tangent<T> exponential_unit(T x, T gain, T depth) {
    if (x >= 0) return {gain * x, gain};
    const T e = std::exp(x);
    return {gain * depth * (e - 1), gain * depth * e};
}

template <class T>
DUSK_HD Tangent<T> tanh_of(T z, T dz) {
    const T t = 1 - 2 / (std::exp(2 * z) + 1);
    return {t, (1 - t * t) * dz};
}

template <class T>
DUSK_HD Tangent<T> bend(RareCurve curve, T x) {
    switch (curve) {
        case RareCurve::relu6: return three_lines<T>(x, 0, 6, 1, 0);
        case RareCurve::hardtan: return three_lines<T>(x, -1, 1, 1, 0);
        case RareCurve::lhtan: return three_lines<T>(x, 0, 1, 1, 0.001);
        case RareCurve::plse: return three_lines<T>(x, -4, 4, 0.125, 0.01, 0.5);
        case RareCurve::ramp: return {x * (x > 0 ? T(1.1) : T(0.1)), x > 0 ? T(1.1) : T(0.1)};
        case RareCurve::stair: {
            const T level = std::floor(x / 2), rise = x - 2 * level - 1;
            return {level + (rise > 0 ? rise : 0), T(rise > 0)};
        }
        case RareCurve::hard_mish: return {x > 0 ? x : x < -2 ? 0 : x * x / 2 + x, x > 0 ? 1 : x < -2 ? 0 : x + 1};
        case RareCurve::tanh: return tanh_of<T>(x, 1);
        case RareCurve::loggy: return tanh_of<T>(x / 2, 0.5);
        case RareCurve::elu: return exponential_unit<T>(x, 1, 1);
        case RareCurve::selu: return exponential_unit<T>(x, 1.0507, 1.6732);
        case RareCurve::gelu: break;
    }
    const T linear = 0.797885, cubic = 0.035677;
    const Tangent<T> t = tanh_of<T>(x * (linear + cubic * x * x), linear + 3 * cubic * x * x);
    return {x * (1 + t.value) / 2, (1 + t.value + x * t.slope) / 2};
}

}  // namespace dusknet
