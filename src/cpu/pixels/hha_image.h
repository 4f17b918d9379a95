// A depth map's HHA as a picture of its own size. `raw` has that size too, and only says which pixels are readings.
#pragma once
#include "math/pixels/hha.h"
#include "plan/frame.h"

namespace dusknet::cpu {

struct HhaImage {
    ColourImage picture;
    pixels::Level level;
};

// The network's encoding of the frame's depth as it stands. Nothing is filled, so a hole is a void.
HhaImage network_hha(const Frame& frame, const DepthMap& raw);

// The encoding as Gupta et al. published it: gravity from every pixel's 21x21 normal, and the lowest point as the
// floor.
HhaImage reference_hha(const Frame& frame, const DepthMap& raw);

}  // namespace dusknet::cpu
