#pragma once
#include "plan/frame.h"

namespace dusknet::cpu {

// The colourisation fill of Levin et al. (2004) as the NYU Depth v2 toolbox applies it, solved in full. It fills every
// hole however large, smooths the readings too, and takes seconds.
DepthMap reference_fill(const Frame& frame);

}  // namespace dusknet::cpu
