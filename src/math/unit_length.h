// L2 normalisation of one pixel's channels: y = x / sqrt(sum of x^2 + 1e-10).
#pragma once
#include <cmath>

#include "core/host_device.h"

namespace dusknet {

// The result is gain * (x in the forward pass, dy in the backward one) + slope * x.
struct UnitFactors {
    float gain, slope;
};

// `product` is the sum of x * dy, or 0 in the forward pass.
DUSK_HD UnitFactors unit_factors(float squares, float product) {
    const float inverse = 1 / sqrtf(squares + 1e-10F);
    return {inverse, -product * inverse * inverse * inverse};
}

}  // namespace dusknet
