#include "io/depth_file.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/image_file.h"
#include "io/stored_map.h"

namespace dusknet {
namespace {

constexpr float disparity_scale = 256;

Raster unrotate_sunrgbd(Raster raster, const Path& path) {
    auto* image = std::get_if<Image<uint16_t>>(&raster.samples);
    if (image == nullptr) fail("{}: is not 16-bit, so it cannot have depth_format=sunrgbd", path.string());
    for (uint16_t& value : image->pixels) value = std::rotr(value, 3);
    return raster;
}

void require_scale(const Raster& raster, const DepthUnits& units, const Path& path) {
    if (units.scale || units.format == DepthFormat::sunrgbd || !raster.whole_numbers) return;
    fail(
        "{}: holds whole numbers, and does not say how many make a metre. Put depth_scale= in the .data file or pass "
        "-depth_scale: {}",
        path.string(),
        raster.is_eight_bit()
            ? "for 8 bits, 255 divided by the metres that white stands for (1000 and 5000 are for 16 bits)"
            : "1000 for millimetres (RealSense, Kinect, ZED) or 5000 for TUM RGB-D");
}

// Whether the median reading of every `step`th row lies between 5 cm and 1 km. Nothing if they have no reading.
std::optional<bool> is_plausible(const DepthMap& depth, int step) {
    constexpr float nearest = 0.05F, farthest = 1000;
    int count = 0, not_too_near = 0, too_far = 0;
    for (int y = step / 2; y < depth.height; y += step) {
        const float* row = depth.at(0, y);
#pragma omp simd reduction(+ : count, not_too_near, too_far)
        for (int x = 0; x < depth.width; ++x) {
            count += row[x] != no_reading;
            not_too_near += row[x] >= nearest;
            too_far += row[x] > farthest;
        }
    }
    if (count == 0) return {};
    return 2 * std::max(count - not_too_near, too_far) <= count;
}

// A few rows clear nearly every frame, and only all of them can condemn one.
void check_plausible(const DepthMap& depth, float scale, const Path& path) {
    if (is_plausible(depth, 16).value_or(false) || is_plausible(depth, 1).value_or(true)) return;
    std::vector<float> readings = depth.pixels;
    std::erase(readings, no_reading);
    std::nth_element(readings.begin(), readings.begin() + std::ssize(readings) / 2, readings.end());
    fail(
        "{}: depth_scale={:g} puts the median reading at {:.4g} m. The scale is file units per metre: 1 for metres, "
        "1000 for millimetres, 5000 for TUM RGB-D",
        path.string(), scale, readings[readings.size() / 2]);
}

void write_scaled(const Path& path, const Image<float>& map, float scale, std::string_view unit) {
    if (lower_case(path.extension().string()) != ".png")
        fail("{}: the map is saved as a 16-bit PNG, so its name must end in .png", path.string());
    Image<uint16_t> image(map.width, map.height, 1);
    for (size_t i = 0; i < map.pixels.size(); ++i) {
        if (map.pixels[i] == no_reading) continue;
        const float value = std::nearbyint(map.pixels[i] * scale);
        if (!(value <= UINT16_MAX))
            fail("{}: {:g} {} does not fit in 16 bits at a scale of {:g}", path.string(), map.pixels[i], unit, scale);
        image.pixels[i] = static_cast<uint16_t>(std::max(value, 1.F));
    }
    write_png(path, image);
}

}  // namespace

bool has_map_in_alpha(const Raster& raster) {
    if (raster.channels() % 2 != 0) return false;
    return std::visit(
        [&](const auto& image) {
            for (size_t i = image.channels - 1; i < image.pixels.size(); i += image.channels)
                if (image.pixels[i] != 0 && image.pixels[i] != raster.full_range) return true;
            return false;
        },
        raster.samples);
}

DepthMap read_depth(const Path& path, const DepthUnits& units) { return to_depth(read_raster(path), units, path); }

DepthMap to_depth(const Raster& raster, const DepthUnits& units, const Path& path) {
    // The file is read before its scale is demanded, since no scale would help a colour picture.
    const float scale = units.scale.value_or(units.format == DepthFormat::sunrgbd ? 1000 : 1);
    DepthMap depth = units.format == DepthFormat::sunrgbd
                         ? stored_map(unrotate_sunrgbd(raster, path), path, Quantity::depth, scale)
                         : stored_map(raster, path, Quantity::depth, scale);
    require_scale(raster, units, path);
    if (raster.is_eight_bit() && scale >= 1000)
        fail(
            "{}: has 8 bits, so at depth_scale={:g} it ends at {:.3g} m. Give the 16-bit original, or this file's own "
            "scale: 255 divided by the metres that white stands for",
            path.string(), scale, 255 / scale);
    check_plausible(depth, scale, path);
    return depth;
}

Image<float> read_disparity(const Path& path) { return to_disparity(read_raster(path), path); }

Image<float> to_disparity(const Raster& raster, const Path& path) {
    Image<float> disparity = stored_map(raster, path, Quantity::disparity, raster.whole_numbers ? disparity_scale : 1);
    if (raster.whole_numbers && !std::holds_alternative<Image<uint16_t>>(raster.samples))
        fail("{}: the scale of this disparity is unknown; save it as 16 bits (pixels x 256, as in KITTI) or as floats",
             path.string());
    return disparity;
}

void write_depth(const Path& path, const DepthMap& metres, float scale) { write_scaled(path, metres, scale, "m"); }

void write_disparity(const Path& path, const Image<float>& pixels) {
    write_scaled(path, pixels, disparity_scale, "pixels");
}

}  // namespace dusknet
