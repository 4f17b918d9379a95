// Noise as a function of place, so that pixels can be computed in any order.
#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet::scene {

DUSK_HD float mix(float from, float to, float share) { return from + (to - from) * share; }

// Unlike floorf, it vectorises on every CPU.
DUSK_HD int floor_of(float value) { return int(value) - (value < float(int(value)) ? 1 : 0); }

DUSK_HD uint32_t hash_of(int x, int y, uint32_t seed) {
    uint32_t bits = uint32_t(x) * 0x9e3779b1U + uint32_t(y) * 0x85ebca77U + seed;
    bits = (bits ^ (bits >> 15)) * 0x2c1b3c6dU;
    return (bits ^ (bits >> 13)) * 0x297a2d39U;
}

// Byte 1, 2 or 3 of a hash, from -1 to 1.
DUSK_HD float signed_byte(uint32_t bits, int byte) { return float(int((bits >> (8 * byte)) & 255)) / 127.5F - 1; }

DUSK_HD float speck(int x, int y, uint32_t seed) { return signed_byte(hash_of(x, y, seed), 3); }

// About normal, with a deviation of 1.
DUSK_HD float bell(int x, int y, uint32_t seed) {
    const uint32_t bits = hash_of(x, y, seed);
    return signed_byte(bits, 1) + signed_byte(bits, 2) + signed_byte(bits, 3);
}

// Smooth, from -1 to 1, with features one unit across.
DUSK_HD float clouds(float x, float y, uint32_t seed) {
    const int column = floor_of(x), row = floor_of(y);
    const auto eased = [](float t) { return t * t * (3 - 2 * t); };
    const float across = eased(x - column);
    return mix(mix(speck(column, row, seed), speck(column + 1, row, seed), across),
               mix(speck(column, row + 1, seed), speck(column + 1, row + 1, seed), across), eased(y - row));
}

}  // namespace dusknet::scene
