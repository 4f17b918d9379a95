#pragma once
#include <initializer_list>

#include "core/random.h"

namespace dusknet::scene {

// C++ leaves the order of a call's arguments open, so a seed gives one scene for each compiler, not for all.
class Dice : public Random {
public:
    explicit Dice(Random random) : Random(random) {}

    float operator()(float low, float high) { return uniform(low, high); }
    float within(float reach) { return uniform(-reach, reach); }
    float scale(float low, float high) { return low * std::pow(high / low, uniform()); }  // each doubling alike
    float side() { return chance(0.5F) ? 1 : -1; }
    int count(int low, int high) { return low + below(high - low + 1); }

    int pick(std::initializer_list<float> weights) {
        float total = 0;
        for (const float weight : weights) total += weight;
        float left = uniform(0, total);
        int index = 0;
        for (const float weight : weights) {
            left -= weight;
            if (left < 0) return index;
            ++index;
        }
        return 0;
    }
};

}  // namespace dusknet::scene
