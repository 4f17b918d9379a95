// The readings of a depth or disparity file, before anyone asks whether their unit makes sense.
#pragma once
#include "io/raster.h"

namespace dusknet {

// No reading, in 16-bit depth: sensors write it for what is out of range, and `depth fill` for a void.
constexpr float saturated_depth = UINT16_MAX;

enum class Quantity : uint8_t { depth, disparity };

// The grey or alpha channel's values divided by `scale`, with no_reading for the rest. A colour picture is an error.
Image<float> stored_map(const Raster& raster, const Path& path, Quantity quantity, float scale = 1);

}  // namespace dusknet
