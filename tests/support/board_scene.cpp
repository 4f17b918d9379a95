#include "support/board_scene.h"

#include <cmath>

#include "core/random.h"

namespace dusknet::test {
namespace {

// Smooth noise whose grain is one unit.
float texture(float u, float v) {
    const float left = std::floor(u), top = std::floor(v);
    const auto corner = [&](int i, int j) {
        return Random(static_cast<int64_t>(left) + i).fork(static_cast<int64_t>(top) + j).uniform();
    };
    return std::lerp(std::lerp(corner(0, 0), corner(1, 0), u - left), std::lerp(corner(0, 1), corner(1, 1), u - left),
                     v - top);
}

}  // namespace

SceneView view_of(const BoardScene& scene, const CameraModel& model, const Pose& pose) {
    SceneView view{{model.width, model.height, 3}, {model.width, model.height, 1}};
    const Rotation back = pose.rotation.inverse();
    const Vector3 eye = back * pose.translation * -1;
    for (int y = 0; y < model.height; ++y)
        for (int x = 0; x < model.width; ++x) {
            const Vector3 ray = back * ray_through(model.camera, model.distortion, {float(x), float(y)});
            const auto hit = [&](float z) { return eye + ray * ((z - eye.z) / ray.z); };
            Vector3 point = hit(scene.board);
            if (std::abs(point.x) > scene.half_width || std::abs(point.y) > scene.half_height) point = hit(scene.wall);
            *view.depth.at(x, y) = (point.z - eye.z) / ray.z;
            const float grains = 50 / point.z;
            std::fill_n(view.colour.at(x, y), 3,
                        60 + 120 * texture(point.x * grains, point.y * grains + 99 * std::round(point.z)));
        }
    return view;
}

Rotation rotation_by(float x, float y, float z) {
    using std::cos, std::sin;
    return Rotation{{cos(z), -sin(z), 0}, {sin(z), cos(z), 0}, {0, 0, 1}} *
           Rotation{{cos(y), 0, sin(y)}, {0, 1, 0}, {-sin(y), 0, cos(y)}} *
           Rotation{{1, 0, 0}, {0, cos(x), -sin(x)}, {0, sin(x), cos(x)}};
}

double agreement(const Image<float>& a, const Image<float>& b, float tolerance) {
    int both = 0, close = 0;
    for (size_t i = 0; i < a.pixels.size(); ++i) {
        if (a.pixels[i] == no_reading || b.pixels.at(i) == no_reading) continue;
        ++both;
        close += std::abs(a.pixels[i] - b.pixels[i]) <= tolerance ? 1 : 0;
    }
    return both == 0 ? 0 : static_cast<double>(close) / both;
}

}  // namespace dusknet::test
