// A depth map's HHA as a picture of its own size. `raw` has that size too, and only says which pixels are readings.
#pragma once
#include <string_view>

#include "math/pixels/hha.h"
#include "plan/frame.h"

namespace dusknet::cpu {

struct HhaImage {
    ColourImage picture;
    pixels::Level level;
};

// Clears the depth wherever the mask has no reading. The names are for the error when their sizes differ.
void keep_readings(DepthMap& depth, std::string_view depth_name, const Image<float>& mask, std::string_view mask_name);

// The network's encoding of the frame's depth as it stands. Nothing is filled, so a hole is a void.
HhaImage network_hha(const Frame& frame, const DepthMap& raw);

// The encoding as Gupta et al. published it: gravity from every pixel's 21x21 normal, and the lowest point as the
// floor.
HhaImage reference_hha(const Frame& frame, const DepthMap& raw);

}  // namespace dusknet::cpu
