#pragma once
#include "dataset/data_set.h"
#include "dataset/rectification.h"
#include "plan/stereo_matcher.h"

namespace dusknet {

struct StereoPair {
    const ColourImage &left, &right;
    const SampleFiles& files;
};

// Good pairs match at most of their pixels, and wrong ones at a few in a hundred.
constexpr float poor_density = 0.4F;

// Enough for things down to about a metre from common rigs.
int default_disparities(int width);

// The left image's disparity, in its own pixels. Swapped images are an error, and a pair that matches no better than
// chance has no readings. `rectification` is null for a pair that needs none.
Image<float> find_disparity(const StereoPair& pair, const Rectification* rectification, StereoMatcher& matcher,
                            int disparities);

// The share of a map's pixels that have a reading.
float density_of(const Image<float>& map);

}  // namespace dusknet
