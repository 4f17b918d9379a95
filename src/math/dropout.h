#pragma once
#include "core/random.h"

namespace dusknet {

// 0 or 1 / (1 - p). The mask is a function of its arguments, so the backward pass recomputes it.
// `element` is pixel * channels + channel.
DUSK_HD float dropout_factor(float probability, float seed, int salt, int64_t element) {
    Random random = Random(static_cast<uint64_t>(seed) << 32 | static_cast<uint32_t>(salt)).fork(element);
    return random.chance(probability) ? 0 : 1 / (1 - probability);
}

}  // namespace dusknet
