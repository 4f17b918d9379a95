#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

// SplitMix64. It gives the same numbers with every compiler and on both devices, which <random> does not promise.
class Random {
public:
    DUSK_HD explicit Random(uint64_t seed) : state_(seed) {}

    // An independent generator for one item (a sample, a layer, a pixel), so results never depend on thread order.
    DUSK_HD Random fork(uint64_t item) const { return Random(scramble(scramble(state_ + increment) ^ item)); }

    DUSK_HD uint64_t bits() { return scramble(state_ += increment); }
    DUSK_HD float uniform() { return static_cast<float>(bits() >> 40) * 0x1p-24F; }  // [0, 1)
    DUSK_HD float uniform(float low, float high) { return low + (high - low) * uniform(); }
    DUSK_HD int below(int count) { return static_cast<int>(bits() % static_cast<uint64_t>(count)); }
    DUSK_HD bool chance(float probability) { return uniform() < probability; }
    DUSK_HD float normal() {
        const float radius = sqrtf(-2 * logf(1 - uniform()));
        return radius * cosf(6.2831853F * uniform());
    }

private:
    static constexpr uint64_t increment = 0x9e3779b97f4a7c15;

    DUSK_HD static uint64_t scramble(uint64_t z) {
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
        return z ^ (z >> 31);
    }

    uint64_t state_;
};

}  // namespace dusknet
