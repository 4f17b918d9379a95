#include "graph/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.h"

namespace dusknet {
namespace {

double cosine_descent(const Schedule& schedule, double progress) {
    const double share = (1 + std::cos(std::numbers::pi * std::min(progress, 1.0))) / 2;
    return schedule.learning_rate_min + share * (schedule.learning_rate - schedule.learning_rate_min);
}

double cycle_progress(const Schedule& schedule, int64_t iteration) {
    int64_t length = schedule.sgdr_cycle;
    for (; iteration > length; length *= schedule.sgdr_mult) iteration -= length;
    return static_cast<double>(iteration) / static_cast<double>(length);
}

}  // namespace

float Schedule::rate(int iteration) const {
    const double i = iteration;
    if (iteration < burn_in) return learning_rate * std::pow(i / burn_in, power);
    switch (policy) {
        case Policy::constant: break;
        case Policy::steps: {
            double scaled = learning_rate;
            for (size_t k = 0; k < steps.size(); ++k) scaled *= steps[k] <= iteration ? scales[k] : 1;
            return scaled;
        }
        case Policy::step: return learning_rate * std::pow(scale, std::floor(i / step));
        case Policy::exp: return learning_rate * std::pow(gamma, i);
        case Policy::poly: return learning_rate * std::pow(std::max(0.0, 1 - i / max_batches), power);
        case Policy::sigmoid: return learning_rate / (1 + std::exp(gamma * (i - step)));
        case Policy::random: return learning_rate * std::pow(Random(0).fork(iteration).uniform(), power);
        case Policy::sgdr: return cosine_descent(*this, cycle_progress(*this, iteration));
        case Policy::cosine: return cosine_descent(*this, (i - burn_in) / std::max(1, max_batches - burn_in));
    }
    return learning_rate;
}

}  // namespace dusknet
