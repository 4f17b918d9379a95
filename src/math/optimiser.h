#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

// What changes from one run of a training plan to the next. It lives on the device, so a captured graph stays valid.
// All members are floats, so that a View can describe it.
struct Controls {
    float rate = 0;
    float gradient_scale = 1;     // 1 / images in the step: gradients are sums over images
    float statistics_weight = 0;  // of this batch in the running statistics
    float average_weight = 0;     // of the new weights in their moving average
    float first_correction = 1;   // AdamW's 1 / (1 - beta1^t)
    float second_correction = 1;  // AdamW's 1 / (1 - beta2^t)
    float seed = 0;               // for dropout; a whole number below 2^24
};

enum class Method : uint8_t { sgd, adamw };

struct Optimiser {
    Method method = Method::sgd;
    float momentum = 0.9F;  // AdamW's beta1
    float beta2 = 0.999F, epsilon = 1e-8F;
    float decay = 0;
    float clip = 0;  // the largest 2-norm of the mean gradient; 0 for no limit
    bool keeps_average = false;
};

// What turns a summed gradient into the clipped mean one. `norm` is the mean gradient's 2-norm.
DUSK_HD float gradient_factor(const Optimiser& optimiser, const Controls& controls, float norm) {
    return controls.gradient_scale * (optimiser.clip > 0 && norm > optimiser.clip ? optimiser.clip / norm : 1);
}

template <class T>
DUSK_HD void sgd_step(const Optimiser& optimiser, T rate, T decay, T gradient, T& weight, T& velocity) {
    velocity = optimiser.momentum * velocity + gradient + decay * weight;
    weight -= rate * velocity;
}

template <class T>
DUSK_HD void adamw_step(const Optimiser& optimiser, const Controls& controls, T rate, T decay, T gradient, T& weight,
                        T& velocity, T& energy) {
    velocity += (1 - optimiser.momentum) * (gradient - velocity);
    energy += (1 - optimiser.beta2) * (gradient * gradient - energy);
    const T deviation = std::sqrt(energy * controls.second_correction) + optimiser.epsilon;
    weight -= rate * (velocity * controls.first_correction / deviation + decay * weight);
}

template <class T>
DUSK_HD void average_step(const Controls& controls, T weight, T& average) {
    average += controls.average_weight * (weight - average);
}

}  // namespace dusknet
