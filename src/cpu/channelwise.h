// Vector loops over blocks of `pixels` x `channels`. Plain pointers hold one value a channel.
// Blocks and pointers that are absent drop out of the formula.
#pragma once
#include "cpu/region.h"
#include "math/activation.h"

namespace dusknet::cpu {

// z = x * gain + offset.
struct Gains {
    const float *gain = nullptr, *offset = nullptr;
};

// y = activation(z + addend) + residual. y may be x.
struct Transform {
    Block x, y;
    Gains gains;
    Block addend;
    Activation activation;
    Block residual;
};

// With dz = dy * activation'(z): dx = gain * dz + slope * x + offset.
struct TransformBack {
    Block x, dy, dx;
    Gains gains;
    Activation activation;
    const float *slope = nullptr, *offset = nullptr;
};

// first = the sum of w, second = the sum of w * (x - centre). w is dz if there is a dy, and x - centre otherwise.
struct Accumulate {
    Block x, dy;
    Gains gains;
    Activation activation;
    const float* centre = nullptr;
    float *first = nullptr, *second = nullptr;
};

void transform(const Transform& work, int pixels, int channels);
void transform_back(const TransformBack& work, int pixels, int channels);
void accumulate(const Accumulate& work, int pixels, int channels);

// The rest of the last vector of each pixel of `to` becomes zero, as far as its pitch has room.
void copy_padded(Block from, Block to, int pixels, int channels);

}  // namespace dusknet::cpu
