#pragma once
#include <vector>

#include "core/image.h"
#include "io/calibration.h"

namespace dusknet {

// Turns a stereo pair into two perfect, parallel cameras whose rows line up, and brings the disparity back.
// Both models must state their sizes.
class Rectification {
public:
    Rectification(const CameraModel& left, const CameraModel& right, const Pose& left_to_right);

    // False if the images are such a pair already.
    static bool is_needed(const CameraModel& left, const CameraModel& right, const Pose& left_to_right);

    ColourImage left(const ColourImage& image) const { return resample(image, left_sources_); }
    ColourImage right(const ColourImage& image) const { return resample(image, right_sources_); }

    // For each pixel of the left image as it was given, fx * baseline / depth.
    Image<float> restore(const Image<float>& rectified_disparity) const;

private:
    struct Target {
        int index = -1;    // the nearest rectified pixel
        float factor = 0;  // rectified depth over the left camera's own
    };

    static ColourImage resample(const ColourImage& image, const Image<ImagePoint>& sources);

    CameraModel right_;
    Image<ImagePoint> left_sources_, right_sources_;  // where each rectified pixel lies in the images given
    Image<Target> targets_;
};

}  // namespace dusknet
