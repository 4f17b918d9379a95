#include "cpu/pixels/unpack.h"

#include <algorithm>

#include "core/parallel.h"
#include "cpu/pixels/vectorised.h"

namespace dusknet::cpu {
namespace {

template <class Work>
void for_bands(int height, Work work) {
    constexpr int rows = 64;
    parallel_for(divide_up(height, rows),
                 [&](int64_t band) { work(int(band) * rows, std::min(int(band + 1) * rows, height)); });
}

template <int channels, bool reversed>
DUSK_HD void colour_row(const uint8_t* __restrict__ from, int width, uint8_t* __restrict__ to) {
    for (int64_t x = 0; x < width; ++x) copy_as_rgb(from + channels * x, channels, reversed, to + 3 * x);
}

DUSK_VECTORISED void unpack_colour_rows(const PixelView colour, int top, int bottom, uint8_t* rgb) {
    const int width = colour.width;
    for (int y = top; y < bottom; ++y) {
        const auto* from = colour.row<uint8_t>(y);
        uint8_t* to = rgb + size_t{3} * width * y;
        if (colour.channels == 1)
            colour_row<1, false>(from, width, to);
        else if (colour.channels == 3)
            colour.reversed ? colour_row<3, true>(from, width, to) : colour_row<3, false>(from, width, to);
        else
            colour.reversed ? colour_row<4, true>(from, width, to) : colour_row<4, false>(from, width, to);
    }
}

template <class T>
DUSK_HD void depth_row(const T* __restrict__ from, int width, float scale, float* __restrict__ to) {
    for (int x = 0; x < width; ++x) to[x] = metres_from(from[x], scale);
}

DUSK_VECTORISED void depth_rows(const PixelView depth, int top, int bottom, float* metres) {
    for (int y = top; y < bottom; ++y) {
        float* to = metres + size_t(depth.width) * y;
        if (depth.type == PixelType::u16)
            depth_row(depth.row<uint16_t>(y), depth.width, depth.scale, to);
        else
            depth_row(depth.row<float>(y), depth.width, depth.scale, to);
    }
}

}  // namespace

void unpack_colour(const PixelView& colour, ColourImage& rgb) {
    reshape(rgb, colour.width, colour.height, 3);
    for_bands(colour.height, [&](int top, int bottom) { unpack_colour_rows(colour, top, bottom, rgb.pixels.data()); });
}

void unpack_depth(const PixelView& depth, DepthMap& metres) {
    reshape(metres, depth.width, depth.height, 1);
    for_bands(depth.height, [&](int top, int bottom) { depth_rows(depth, top, bottom, metres.pixels.data()); });
}

void unpack_depth_rows(PixelView depth, int top, int bottom, float* metres) { depth_rows(depth, top, bottom, metres); }

}  // namespace dusknet::cpu
