// From any layout of pixels in host memory to a Frame's.
#pragma once
#include "core/image.h"
#include "math/pixels/pixel_view.h"

namespace dusknet::cpu {

// Gives the image this size, and keeps its memory and its old values if it has that size already.
template <class T>
void reshape(Image<T>& image, int width, int height, int channels) {
    image.width = width, image.height = height, image.channels = channels;
    image.pixels.resize(size_t(width) * height * channels);
}

void unpack_colour(const PixelView& colour, ColourImage& rgb);
void unpack_depth(const PixelView& depth, DepthMap& metres);

// Rows top..bottom-1 alone, on this thread. `metres` is the first pixel of the whole map.
void unpack_depth_rows(PixelView depth, int top, int bottom, float* metres);

}  // namespace dusknet::cpu
