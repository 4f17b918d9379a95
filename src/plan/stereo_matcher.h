#pragma once
#include "core/image.h"

namespace dusknet {

// Semi-global matching on the back end's device. math/stereo.h has the formulas.
class StereoMatcher {
public:
    static constexpr int most_disparities = 256, widest_image = 8192;

    struct Result {
        Image<float> disparity;   // of the left image, in pixels, or no_reading
        double milliseconds = 0;  // on the device, without the copies to and from it
    };

    virtual ~StereoMatcher() = default;

    // Searches 0..disparities-1 in a rectified pair of one size. Safe to call from several threads, and while the
    // back end does other work.
    virtual Result match(const ColourImage& left, const ColourImage& right, int disparities) = 0;
};

}  // namespace dusknet
