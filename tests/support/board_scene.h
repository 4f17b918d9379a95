// Made-up views of known geometry: a textured board before a textured wall.
#pragma once
#include "core/image.h"
#include "io/calibration.h"

namespace dusknet::test {

// In the first camera's frame, in metres.
struct BoardScene {
    float board = 2, wall = 5;
    float half_width = 0.35F, half_height = 0.45F;
};

struct SceneView {
    ColourImage colour;
    DepthMap depth;
};

// What a camera sees, given the pose that takes the first camera's points into it.
SceneView view_of(const BoardScene& scene, const CameraModel& model, const Pose& pose = {});

// About x, then y, then z, in radians.
Rotation rotation_by(float x, float y, float z);

// Of the pixels that both maps have, the share within the tolerance.
double agreement(const Image<float>& a, const Image<float>& b, float tolerance);

}  // namespace dusknet::test
