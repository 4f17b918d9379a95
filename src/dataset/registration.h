#pragma once
#include <vector>

#include "core/image.h"
#include "io/calibration.h"

namespace dusknet {

// Moves one camera's depth maps into another's view. Both models must state their sizes.
class DepthRegistration {
public:
    DepthRegistration(const CameraModel& depth, const CameraModel& colour, const Pose& depth_to_colour);

    // Where two readings land on one pixel the nearer wins, and what the depth camera could not see is no_reading.
    DepthMap apply(const DepthMap& depth) const;

private:
    struct Beam {
        Vector3 ray;                    // through a depth pixel, in the colour camera's axes
        float half_width, half_height;  // of the patch that the pixel covers, in colour pixels
    };

    CameraModel colour_;
    Vector3 translation_;
    float widest_ray_ = 0;  // squared, on the plane z = 1; beyond the view, a lens's polynomial folds back into it
    std::vector<Beam> beams_;
};

}  // namespace dusknet
