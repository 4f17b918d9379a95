#include "io/depth_picture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/drawing.h"

namespace dusknet {
namespace {

struct Range {
    float first = 0, last = 0;

    float share(float value) const {
        return first == last ? 0.5F : std::clamp((value - first) / (last - first), 0.F, 1.F);
    }
};

// The 1st and 99th percentiles, so that stray readings do not flatten the rest.
Range usual_range(const Image<float>& map) {
    std::vector<float> readings = map.pixels;
    std::erase(readings, no_reading);
    if (readings.empty()) return {};
    const auto percentile = [&](size_t percent) {
        const auto place = readings.begin() + static_cast<ptrdiff_t>(readings.size() * percent / 100);
        std::nth_element(readings.begin(), place, readings.end());
        return *place;
    };
    return {percentile(1), percentile(99)};
}

Rgb near_to_far(float share) {
    constexpr Rgb stops[] = {{200, 30, 30},  {250, 140, 30}, {240, 230, 70},
                             {70, 210, 120}, {40, 170, 230}, {60, 60, 170}};
    return blend(stops, share);
}

template <class Colour>
ColourImage paint_nearest(const Image<float>& map, int width, int height, Colour colour_of) {
    ColourImage picture(width > 0 ? width : map.width, height > 0 ? height : map.height, 3);
    const auto source = [](int64_t index, int from, int to) {
        return static_cast<int>((2 * index + 1) * from / to / 2);
    };
    for (int y = 0; y < picture.height; ++y) {
        const int row = source(y, map.height, picture.height);
        for (int x = 0; x < picture.width; ++x)
            std::ranges::copy(colour_of(map.at(source(x, map.width, picture.width), row)), picture.at(x, y));
    }
    return picture;
}

void draw_key(ColourImage& picture, Range range, std::string_view unit) {
    const int text = std::max(12, picture.height / 36), bar = 10 * text, margin = text / 3;
    const int width = bar + 2 * margin, height = text + 4 * margin;
    if (picture.width < 2 * width || picture.height < 4 * height) return;
    const int left = picture.width - width + margin, top = picture.height - height + margin;
    fill_rectangle(picture, {left - margin, top - margin}, width, height, black);
    for (int x = 0; x < bar; ++x) fill_rectangle(picture, {left + x, top}, 1, 2 * margin, near_to_far(x / (bar - 1.F)));
    draw_text(picture, {left, top + 2 * margin + 1}, fmt::format("{:.1f} {}", range.first, unit), text, white);
    draw_text(picture, {left + bar, top + 2 * margin + 1}, fmt::format("{:.1f} {}", range.last, unit), text, white, 1);
}

ColourImage colourise(const Image<float>& map, Range range, std::string_view unit, int width, int height) {
    const Range logarithmic{std::log(range.first), std::log(range.last)};  // or the sky would take all the colours
    ColourImage picture = paint_nearest(map, width, height, [&](const float* value) {
        return *value == no_reading ? black : near_to_far(logarithmic.share(std::log(*value)));
    });
    if (range.first != no_reading) draw_key(picture, range, unit);
    return picture;
}

}  // namespace

ColourImage colourise_depth(const DepthMap& metres, int width, int height) {
    return colourise(metres, usual_range(metres), "m", width, height);
}

ColourImage colourise_disparity(const Image<float>& pixels, int width, int height) {
    const auto [least, most] = usual_range(pixels);
    return colourise(pixels, {most, least}, "px", width, height);
}

ColourImage show_intensities(const Image<float>& image, int width, int height) {
    const Range range = image.channels == 1 ? usual_range(image) : Range{0, 1};
    return paint_nearest(image, width, height, [&](const float* values) {
        Rgb colour;
        for (int c = 0; c < 3; ++c) colour[c] = std::lround(255 * range.share(values[c % image.channels]));
        return colour;
    });
}

}  // namespace dusknet
