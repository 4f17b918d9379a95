#include "video/yuv.h"

#include <algorithm>

#include "cpu/pixels/vectorised.h"

namespace dusknet::video {
namespace {

// All sums fit in 16 bits without sign, which doubles the pixels in a vector.
DUSK_VECTORISED void split_row(const uint8_t* __restrict rgb, int width, uint8_t* __restrict luma,
                               uint8_t* __restrict blue, uint8_t* __restrict red) {
#pragma omp simd
    for (int x = 0; x < width; ++x) {
        const uint16_t r = rgb[3 * x], g = rgb[3 * x + 1], b = rgb[3 * x + 2];
        luma[x] = static_cast<uint16_t>(66 * r + 129 * g + 25 * b + 0x1080) >> 8;
        blue[x] = static_cast<uint16_t>(112 * b - 38 * r - 74 * g + 0x8080) >> 8;
        red[x] = static_cast<uint16_t>(112 * r - 94 * g - 18 * b + 0x8080) >> 8;
    }
}

DUSK_VECTORISED void halve(const uint8_t* __restrict upper, const uint8_t* __restrict lower, int count,
                           uint8_t* __restrict half) {
#pragma omp simd
    for (int x = 0; x < count; ++x)
        half[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2;
}

}  // namespace

void convert_to_yuv(const ColourImage& image, std::span<uint8_t> planes) {
    const int width = even(image.width), height = even(image.height);
    const size_t area = size_t(width) * height;
    Image<uint8_t> chroma(width, 4, 1);  // Cb of two rows, then their Cr
    for (int y = 0; y < height; ++y) {
        uint8_t *luma = &planes[size_t(y) * width], *blue = chroma.at(0, y % 2), *red = chroma.at(0, 2 + y % 2);
        split_row(image.at(0, std::min(y, image.height - 1)), image.width, luma, blue, red);
        for (uint8_t* row : {luma, blue, red}) row[width - 1] = row[image.width - 1];
        if (y % 2 == 0) continue;
        uint8_t* half = &planes[area + size_t(y / 2) * (width / 2)];
        halve(chroma.at(0, 0), chroma.at(0, 1), width / 2, half);
        halve(chroma.at(0, 2), chroma.at(0, 3), width / 2, half + area / 4);
    }
}

}  // namespace dusknet::video
