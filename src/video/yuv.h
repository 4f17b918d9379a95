#pragma once
#include <span>

#include "core/image.h"

namespace dusknet::video {

// Video's colour planes have half the resolution, so its sides are even.
constexpr int even(int side) { return side + side % 2; }
constexpr size_t yuv_bytes(int width, int height) { return size_t{3} * even(width) * even(height) / 2; }

// The planes Y, Cb and Cr of BT.601 in video range. An odd side repeats its last pixel.
void convert_to_yuv(const ColourImage& image, std::span<uint8_t> planes);

}  // namespace dusknet::video
