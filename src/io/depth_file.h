// Depth and disparity as sensors and data sets save them. Zero, NaN, infinity and negative values are no_reading.
#pragma once
#include <optional>

#include "core/file.h"
#include "core/image.h"

namespace dusknet {

struct Raster;

enum class DepthFormat : uint8_t { plain, sunrgbd };

struct DepthUnits {
    std::optional<float> scale;  // file units a metre; floats default to 1, SUN RGB-D to 1000, other integers must say
    DepthFormat format = DepthFormat::plain;
};

// In metres. Colourised depth, a missing scale and a scale that no camera could have are errors.
DepthMap read_depth(const Path& path, const DepthUnits& units);
DepthMap to_depth(const Raster& raster, const DepthUnits& units, const Path& path);

// In pixels, from 16-bit integers (value / 256, as in KITTI) or floats.
Image<float> read_disparity(const Path& path);
Image<float> to_disparity(const Raster& raster, const Path& path);

// Whether the alpha channel holds a map, which to_depth() and to_disparity() then read, and not just a mask.
bool has_map_in_alpha(const Raster& raster);

// 16-bit PNGs. A reading is written as at least 1; one that does not fit in 16 bits is an error.
void write_depth(const Path& path, const DepthMap& metres, float scale = 1000);
void write_disparity(const Path& path, const Image<float>& pixels);

}  // namespace dusknet
