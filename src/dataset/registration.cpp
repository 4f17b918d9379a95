#include "dataset/registration.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"

namespace dusknet {

DepthRegistration::DepthRegistration(const CameraModel& depth, const CameraModel& colour, const Pose& depth_to_colour)
    : colour_(colour), translation_(depth_to_colour.translation), beams_(size_t(depth.width) * depth.height) {
    for (const int x : {0, colour.width})
        for (const int y : {0, colour.height}) {
            const Vector3 corner = ray_through(colour.camera, colour.distortion, {x - 0.5F, y - 0.5F});
            widest_ray_ = std::max(widest_ray_, 1.1F * (corner.x * corner.x + corner.y * corner.y));
        }
    parallel_for(depth.height, [&](int64_t y) {
        const auto ray = [&](float u, float v) {
            return depth_to_colour.rotation * ray_through(depth.camera, depth.distortion, {u, v});
        };
        const auto seen = [&](Vector3 point) { return pixel_of(colour.camera, colour.distortion, point); };
        for (int x = 0; x < depth.width; ++x) {
            const Vector3 centre = ray(x, y);
            const ImagePoint at = seen(centre), side = seen(ray(x + 0.5F, y)), below = seen(ray(x, y + 0.5F));
            // A patch is a little larger than its pixel, so that a slanted surface has no cracks, and never misses
            // the nearest pixel.
            const auto half = [](float a, float b) {
                return std::fmin(std::fmax(1.05F * (std::abs(a) + std::abs(b)), 0.5F), 32.0F);
            };
            beams_[y * depth.width + x] = {centre, half(side.x - at.x, below.x - at.x),
                                           half(side.y - at.y, below.y - at.y)};
        }
    });
}

DepthMap DepthRegistration::apply(const DepthMap& depth) const {
    DepthMap registered(colour_.width, colour_.height, 1, no_reading);
    for (size_t i = 0; i < beams_.size(); ++i) {
        if (depth.pixels[i] == no_reading) continue;
        const Beam& beam = beams_[i];
        const Vector3 point = beam.ray * depth.pixels[i] + translation_;
        if (!(point.z > 0 && point.x * point.x + point.y * point.y < widest_ray_ * point.z * point.z)) continue;
        const ImagePoint at = pixel_of(colour_.camera, colour_.distortion, point);
        if (!std::isfinite(at.x + at.y)) continue;
        // The first pixel centre past an edge of the patch.
        const auto past = [](float edge, int side) { return static_cast<int>(std::clamp<float>(edge + 1, 0, side)); };
        const int left = past(at.x - beam.half_width, colour_.width),
                  right = past(at.x + beam.half_width, colour_.width);
        const int bottom = past(at.y + beam.half_height, colour_.height);
        for (int y = past(at.y - beam.half_height, colour_.height); y < bottom; ++y)
            for (int x = left; x < right; ++x) {
                float& nearest = *registered.at(x, y);
                if (nearest == no_reading || point.z < nearest) nearest = point.z;
            }
    }
    return registered;
}

}  // namespace dusknet
