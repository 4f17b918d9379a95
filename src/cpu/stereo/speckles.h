#pragma once
#include <cstdint>

#include "core/image.h"

namespace dusknet::cpu {

// Unmatches the small patches of whole disparities that join nothing around them.
void remove_speckles(Image<uint8_t>& disparity);

}  // namespace dusknet::cpu
