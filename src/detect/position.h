// How far away a detected object is, from raw readings alone. docs/detection.md describes the method.
#pragma once
#include <optional>

#include "math/box.h"
#include "plan/frame_view.h"

namespace dusknet {

struct Placement {
    float distance;                   // metres along the optical axis, to the object's own surface
    std::optional<Vector3> position;  // on the ray through the box's centre; needs the camera's intrinsics
};

// Nothing when the object has too few readings.
std::optional<float> object_distance(const DepthMap& depth, Box box);
// The same from far fewer samples, for sorting thousands of boxes into bands.
std::optional<float> rough_distance(const DepthMap& depth, Box box);
std::optional<Placement> place_object(const FrameView& frame, Box box);  // its depth is in host memory

}  // namespace dusknet
