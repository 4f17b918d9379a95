// Maps for people to look at: near is red, far is blue, and no reading is black. The colours span each map's own
// readings, and a key in the corner gives their values. Save one with write_image().
#pragma once
#include "core/image.h"

namespace dusknet {

// A size of 0 keeps the map's own.
ColourImage colourise_depth(const DepthMap& metres, int width = 0, int height = 0);
ColourImage colourise_disparity(const Image<float>& pixels, int width = 0, int height = 0);

// Frame::image, whose values run from 0 to 1. One channel is stretched over its own range, as thermal viewers do.
ColourImage show_intensities(const Image<float>& image, int width = 0, int height = 0);

}  // namespace dusknet
