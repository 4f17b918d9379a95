// Between pixels and rays, through a lens that distorts.
#pragma once
#include "core/host_device.h"
#include "math/camera.h"

namespace dusknet {

// Brown and Conrady's model, with OpenCV's order of coefficients. With r2 = x^2 + y^2 on the plane z = 1,
//   radial = (1 + k1 r2 + k2 r2^2 + k3 r2^3) / (1 + k4 r2 + k5 r2^2 + k6 r2^3)
//   x' = x radial + 2 p1 x y + p2 (r2 + 2 x^2),   y' = y radial + p1 (r2 + 2 y^2) + 2 p2 x y
struct Distortion {
    float k1 = 0, k2 = 0, p1 = 0, p2 = 0, k3 = 0, k4 = 0, k5 = 0, k6 = 0;
    bool operator==(const Distortion&) const = default;
};

struct ImagePoint {
    float x = 0, y = 0;
};

DUSK_HD ImagePoint distort(const Distortion& lens, float x, float y) {
    const float r2 = x * x + y * y;
    const float radial =
        (1 + r2 * (lens.k1 + r2 * (lens.k2 + r2 * lens.k3))) / (1 + r2 * (lens.k4 + r2 * (lens.k5 + r2 * lens.k6)));
    return {x * radial + 2 * lens.p1 * x * y + lens.p2 * (r2 + 2 * x * x),
            y * radial + lens.p1 * (r2 + 2 * y * y) + 2 * lens.p2 * x * y};
}

// Where a point in front of the camera appears.
DUSK_HD ImagePoint pixel_of(const Camera& camera, const Distortion& lens, Vector3 point) {
    const ImagePoint bent = distort(lens, point.x / point.z, point.y / point.z);
    return {camera.fx * bent.x + camera.cx, camera.fy * bent.y + camera.cy};
}

// The point at depth 1 that appears at the pixel, by Newton's method.
DUSK_HD Vector3 ray_through(const Camera& camera, const Distortion& lens, ImagePoint pixel) {
    const float seen_x = (pixel.x - camera.cx) / camera.fx, seen_y = (pixel.y - camera.cy) / camera.fy;
    float x = seen_x, y = seen_y;
    for (int round = 0; round < 10; ++round) {
        const ImagePoint at = distort(lens, x, y);
        const float miss_x = at.x - seen_x, miss_y = at.y - seen_y;
        if (miss_x * miss_x + miss_y * miss_y < 1e-12F) break;
        constexpr float step = 1e-3F;
        const ImagePoint right = distort(lens, x + step, y), below = distort(lens, x, y + step);
        const float xx = right.x - at.x, yx = right.y - at.y, xy = below.x - at.x, yy = below.y - at.y;
        const float determinant = xx * yy - xy * yx;
        if (determinant < 1e-3F * step * step) break;  // the model folds back here, outside what was calibrated
        x -= step * (yy * miss_x - xy * miss_y) / determinant;
        y -= step * (xx * miss_y - yx * miss_x) / determinant;
    }
    return {x, y, 1};
}

}  // namespace dusknet
