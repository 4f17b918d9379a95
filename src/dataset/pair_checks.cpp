#include "dataset/pair_checks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "dataset/partners.h"
#include "dataset/stereo_pair.h"
#include "io/stored_map.h"

namespace dusknet {
namespace {

// Shares of neighbouring readings that lie within 2% of each other.
constexpr float smoothness_of_maps = 0.85F, smoothness_of_photographs = 0.8F;

float smoothness(const Image<float>& map) {
    int pairs = 0, alike = 0;
    for (size_t i = 1; i < map.pixels.size(); ++i) {
        const float before = map.pixels[i - 1], value = map.pixels[i];
        if (before == no_reading || value == no_reading) continue;
        ++pairs;
        alike += std::abs(value - before) <= 0.02F * value ? 1 : 0;
    }
    return pairs > 0 ? float(alike) / float(pairs) : 1;
}

bool is_wide_grey(const Raster& raster) { return !raster.is_eight_bit() && raster.channels() == 1; }

bool is_named_as_map(const Path& path) {
    return std::ranges::any_of(std::array{"depth", "disparity"}, [&](const char* word) {
        return has_word(path, word) || has_word(path.parent_path(), word);
    });
}

// Both files are grey and either could be a map, so it takes clear signs in both.
bool is_map_before_photograph(const Raster& first, const Raster& second, const SampleFiles& files) {
    if (is_named_as_map(files.second) || !looks_like_depth(first, files.first)) return false;
    const bool has_holes = density_of(stored_map(first, files.first, Quantity::depth)) < 0.999F;
    return (has_holes || is_named_as_map(files.first)) &&
           smoothness(stored_map(second, files.second, Quantity::depth)) < smoothness_of_photographs;
}

bool is_swapped(const Raster& first, const Raster& second, const SampleFiles& files, Second kind,
                const DepthUnits& units) {
    if (kind == Second::right || has_map_in_alpha(second)) return false;
    // A grey photograph may well come with a thermal or HHA picture in colour, but never with such a depth map.
    if (kind == Second::image) return is_wide_grey(first) && second.is_eight_bit() && second.channels() >= 3;
    if (!is_grey(second)) return is_grey(first);
    if (!is_wide_grey(first)) return false;
    const bool takes_eight_bits = kind == Second::depth && units.scale && *units.scale < 1000;
    return (second.is_eight_bit() && !takes_eight_bits) || is_map_before_photograph(first, second, files);
}

}  // namespace

void check_pair(const Raster& first, const Raster& second, const SampleFiles& files, Second kind,
                const DepthUnits& units) {
    const bool is_map = kind == Second::depth || kind == Second::disparity;
    std::error_code absent;
    if (std::filesystem::equivalent(files.first, files.second, absent) && !(is_map && has_map_in_alpha(second)))
        fail("{}: the same file is given twice; the colour image comes first and the {} second", files.first.string(),
             name_of(kind));
    if (is_swapped(first, second, files, kind, units))
        fail("{} and {} seem to be in the wrong order: the colour image comes first and the {} second{}",
             files.first.string(), files.second.string(), name_of(kind),
             kind == Second::depth && second.is_eight_bit() && is_grey(second)
                 ? ". If the second is 8-bit depth, its depth_scale is 255 divided by the metres that white stands for"
                 : "");
}

bool looks_like_depth(const Raster& raster, const Path& path) {
    return is_wide_grey(raster) &&
           (is_named_as_map(path) || smoothness(stored_map(raster, path, Quantity::depth)) >= smoothness_of_maps);
}

}  // namespace dusknet
