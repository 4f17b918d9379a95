#pragma once
#include <optional>

#include "core/image.h"
#include "math/camera.h"
#include "math/lens.h"

namespace dusknet {

// What the user told us about the camera.
struct Rig {
    std::optional<Camera> camera;    // of the colour image, or of the depth map when there is no colour
    std::optional<Vector3> gravity;  // unit length, pointing down
    std::optional<float> camera_height;
    Distortion distortion;  // of `camera`
};

// One sample as its files hold it. What the network does not use is empty. The maps cover the same view, and may
// differ in resolution.
struct Frame {
    ColourImage colour;
    DepthMap depth;
    Image<float> disparity;  // in its own pixels, or no_reading
    Image<float> image;      // thermal, infrared or ready-made HHA: 1 or 3 channels, the file type's range as 0..1
    Rig rig;

    struct Size {
        int width, height;
    };
    // The size that boxes in pixels refer to.
    Size size() const {
        if (!colour.empty()) return {colour.width, colour.height};
        const Image<float>& map = !depth.empty() ? depth : !disparity.empty() ? disparity : image;
        return {map.width, map.height};
    }
};

}  // namespace dusknet
