// The geometry of SSD's augmentation (Liu et al. 2016): a larger canvas, and then a crop of it.
#pragma once
#include <span>

#include "core/random.h"
#include "math/box.h"

namespace dusknet {

// The side of a square with the smallest crop's area, as a share of the canvas.
constexpr float smallest_ssd_crop = 0.3F;

// What an image shows, in fractions of the frame. It reaches beyond the frame where it shows the canvas, which is up to
// `expand` times as wide and as high.
Box draw_ssd_window(Random& random, float expand, std::span<const Label> labels);

}  // namespace dusknet
