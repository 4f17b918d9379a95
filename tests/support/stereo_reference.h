#pragma once
#include "core/image.h"

namespace dusknet::test {

// math/stereo.h in plain loops over the whole volume.
Image<float> reference_disparity(const ColourImage& left, const ColourImage& right, int disparities);

// The percentage of true pixels that are wrong by over 3 px and over 5%, after KITTI's filling of gaps.
double filled_d1(Image<float> disparity, const Image<float>& truth);

}  // namespace dusknet::test
