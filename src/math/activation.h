#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

// linear, relu and leaky are one curve with three slopes, so a kernel needs a single cheap path for all of them.
enum class Curve : uint8_t { rectifier, logistic, swish, mish };

struct Activation {
    Curve curve = Curve::rectifier;
    float slope = 1;  // of a rectifier, below zero

    DUSK_HD bool is_linear() const { return curve == Curve::rectifier && slope == 1; }
    bool operator==(const Activation&) const = default;
};

template <class T>
DUSK_HD T logistic(T x) {
    return 1 / (1 + std::exp(-x));
}

// tanh(ln(1 + e^x)) = n / (n + 2) with n = e^x (e^x + 2). It is 1 to the last bit from x = 20, before n overflows.
template <class T>
DUSK_HD T tanh_of_softplus(T x) {
    const T e = std::exp(x > 20 ? T(20) : x);
    const T n = e * (e + 2);
    return n / (n + 2);
}

template <class T>
DUSK_HD T activate(Activation activation, T x) {
    switch (activation.curve) {
        case Curve::logistic: return logistic(x);
        case Curve::swish: return x * logistic(x);
        case Curve::mish: return x * tanh_of_softplus(x);
        default: return x > 0 ? x : x * activation.slope;
    }
}

// The derivative at input x. A rectifier keeps the sign, so its output serves as x too.
template <class T>
DUSK_HD T activation_slope(Activation activation, T x) {
    if (activation.curve == Curve::rectifier) return x > 0 ? T(1) : T(activation.slope);
    const T s = logistic(x);
    if (activation.curve == Curve::logistic) return s * (1 - s);
    if (activation.curve == Curve::swish) return s * (1 + x * (1 - s));
    const T t = tanh_of_softplus(x);
    return t + x * s * (1 - t * t);
}

}  // namespace dusknet
