#include "io/stored_map.h"

#include <limits>
#include <type_traits>

#include "core/error.h"
#include "io/depth_file.h"
#include "math/pixels/pixel_view.h"

namespace dusknet {
namespace {

int channel_with_map(const Raster& raster, const Path& path, std::string_view quantity) {
    if (has_map_in_alpha(raster)) return raster.channels() - 1;
    if (!is_grey(raster))
        fail("{0}: is a colour picture, not {1}. Colourised {1} has lost its values; save the raw 16-bit or float map",
             path.string(), quantity);
    return 0;
}

}  // namespace

Image<float> stored_map(const Raster& raster, const Path& path, Quantity quantity, float scale) {
    const int channel = channel_with_map(raster, path, quantity == Quantity::depth ? "depth" : "disparity");
    const bool saturates = quantity == Quantity::depth && std::holds_alternative<Image<uint16_t>>(raster.samples);
    const float largest = saturates ? farthest_in_16_bits(scale) : std::numeric_limits<float>::max();
    return std::visit(
        [&](const auto& stored) {
            Image<float> map(stored.width, stored.height, 1);
            float* values = map.pixels.data();
            const size_t count = map.pixels.size();
            const auto* samples = stored.pixels.data() + channel;
            const auto convert = [=](auto step) {
#pragma omp simd
                for (size_t i = 0; i < count; ++i) values[i] = reading_from(samples[i * step], scale, largest);
            };
            if (stored.channels == 1)
                convert(std::integral_constant<size_t, 1>());  // a known step loads whole vectors
            else
                convert(size_t(stored.channels));
            return map;
        },
        raster.samples);
}

}  // namespace dusknet
