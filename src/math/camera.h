#pragma once

namespace dusknet {

// A pinhole camera, in pixels whose centres count from 0.
struct Camera {
    float fx = 0, fy = 0, cx = 0, cy = 0;
};

// In the camera's frame: right, down, forward.
struct Vector3 {
    float x = 0, y = 0, z = 0;
};

}  // namespace dusknet
