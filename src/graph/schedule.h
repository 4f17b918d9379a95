#pragma once
#include <cstdint>
#include <vector>

namespace dusknet {

enum class Policy : uint8_t { constant, steps, step, exp, poly, sigmoid, random, sgdr, cosine };

// The learning rate of each step, by Darknet's rules. The members are the cfg's keys.
struct Schedule {
    Policy policy = Policy::constant;
    float learning_rate = 0.001F, learning_rate_min = 1e-5F;
    int max_batches = 0, burn_in = 0;
    float power = 4, gamma = 1, scale = 1;
    int step = 1;
    std::vector<int> steps;
    std::vector<float> scales;
    int sgdr_cycle = 1, sgdr_mult = 2;

    // The first update is iteration 1.
    float rate(int iteration) const;
};

}  // namespace dusknet
