#include "dataset/rectification.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"

namespace dusknet {
namespace {

// From the left camera's axes to those with x along the baseline and z between the two cameras' own.
Rotation rectifying_rotation(const Pose& left_to_right) {
    const Rotation back = left_to_right.rotation.inverse();
    const Vector3 forward{0, 0, 1}, across = unit(back * left_to_right.translation * -1);
    const Vector3 down = unit(cross(forward + back * forward, across));
    return {across, down, cross(across, down)};
}

// Has the left camera's fx and takes in all of its view, or half as much again as its size if that is less.
CameraModel rectified_camera(const CameraModel& left, const Rotation& rotation) {
    const Camera centred{left.camera.fx, left.camera.fx, 0, 0};
    const auto place = [&](float x, float y) {
        return pixel_of(centred, {}, rotation * ray_through(left.camera, left.distortion, {x, y}));
    };
    const ImagePoint middle = place(left.width / 2.0F, left.height / 2.0F);
    ImagePoint low = middle, high = middle;
    const auto include = [&](int x, int y) {
        const ImagePoint at = place(x, y);
        low = {std::fmin(low.x, at.x), std::fmin(low.y, at.y)};
        high = {std::fmax(high.x, at.x), std::fmax(high.y, at.y)};
    };
    for (int x = 0; x < left.width; ++x)
        for (const int y : {0, left.height - 1}) include(x, y);
    for (int y = 0; y < left.height; ++y)
        for (const int x : {0, left.width - 1}) include(x, y);
    const float reach_x = 0.75F * left.width, reach_y = 0.75F * left.height;
    low = {std::max(low.x, middle.x - reach_x), std::max(low.y, middle.y - reach_y)};
    high = {std::min(high.x, middle.x + reach_x), std::min(high.y, middle.y + reach_y)};
    const auto side = [](float extent) { return static_cast<int>(std::lround(extent)) + 1; };
    return {{centred.fx, centred.fy, -low.x, -low.y}, {}, side(high.x - low.x), side(high.y - low.y)};
}

Image<ImagePoint> sources_in(const CameraModel& given, const Rotation& to_given, const CameraModel& rectified) {
    Image<ImagePoint> sources(rectified.width, rectified.height, 1);
    parallel_for(sources.height, [&](int64_t y) {
        for (int x = 0; x < sources.width; ++x) {
            const Vector3 ray = to_given * ray_through(rectified.camera, {}, {float(x), float(y)});
            const ImagePoint at = pixel_of(given.camera, given.distortion, ray);
            *sources.at(x, y) = ray.z > 0 && std::isfinite(at.x + at.y) ? at : ImagePoint{-1, -1};
        }
    });
    return sources;
}

bool is_inside(ImagePoint at, const CameraModel& model) {
    return at.x > -0.5F && at.x < model.width - 0.5F && at.y > -0.5F && at.y < model.height - 0.5F;
}

}  // namespace

bool Rectification::is_needed(const CameraModel& left, const CameraModel& right, const Pose& left_to_right) {
    const Camera &a = left.camera, &b = right.camera;
    const float pixels_moved =
        std::max({std::abs(a.fx - b.fx), std::abs(a.fy - b.fy), std::abs(a.cx - b.cx), std::abs(a.cy - b.cy),
                  a.fx * left_to_right.rotation.turn(), a.fx * rectifying_rotation(left_to_right).turn()});
    return pixels_moved > 0.02F || left.distortion != Distortion{} || right.distortion != Distortion{};
}

Rectification::Rectification(const CameraModel& left, const CameraModel& right, const Pose& left_to_right)
    : right_(right), targets_(left.width, left.height, 1) {
    const Rotation rotation = rectifying_rotation(left_to_right);
    const CameraModel rectified = rectified_camera(left, rotation);
    left_sources_ = sources_in(left, rotation.inverse(), rectified);
    right_sources_ = sources_in(right, left_to_right.rotation * rotation.inverse(), rectified);
    parallel_for(left.height, [&](int64_t y) {
        for (int x = 0; x < left.width; ++x) {
            const Vector3 ray = rotation * ray_through(left.camera, left.distortion, {float(x), float(y)});
            const ImagePoint at = pixel_of(rectified.camera, {}, ray);
            if (ray.z > 0 && is_inside(at, rectified))
                *targets_.at(x, y) = {static_cast<int>(std::lround(at.y) * rectified.width + std::lround(at.x)), ray.z};
        }
    });
}

// Bilinear, with the edge repeated: a black border would be a false feature that both images share.
ColourImage Rectification::resample(const ColourImage& image, const Image<ImagePoint>& sources) {
    ColourImage result(sources.width, sources.height, 3);
    parallel_for(sources.height, [&](int64_t y) {
        constexpr int one = 256;
        const auto fixed = [](float at, int side) {
            return static_cast<int>(std::clamp<float>(at, 0, side - 1) * one);
        };
        const ImagePoint* source = sources.at(0, y);
        uint8_t* out = result.at(0, y);
        for (int x = 0; x < sources.width; ++x) {
            const int u = fixed(source[x].x, image.width), v = fixed(source[x].y, image.height);
            const int across = u % one, down = v % one, next = across > 0 ? 3 : 0;
            const uint8_t *top = image.at(u / one, v / one), *bottom = down > 0 ? top + 3 * image.width : top;
            const auto blend = [&](const uint8_t* row) { return row[0] * (one - across) + row[next] * across; };
            for (int c = 0; c < 3; ++c)
                *out++ = (blend(top + c) * (one - down) + blend(bottom + c) * down + one * one / 2) / (one * one);
        }
    });
    return result;
}

Image<float> Rectification::restore(const Image<float>& rectified_disparity) const {
    Image<float> disparity(targets_.width, targets_.height, 1, no_reading);
    parallel_for(targets_.height, [&](int64_t y) {
        for (int x = 0; x < targets_.width; ++x) {
            const Target target = *targets_.at(x, y);
            if (target.index < 0) continue;
            const float found = rectified_disparity.pixels[target.index];
            const int match = std::max(target.index - static_cast<int>(found), 0);
            if (is_inside(right_sources_.pixels[match], right_)) *disparity.at(x, y) = found * target.factor;
        }
    });
    return disparity;
}

}  // namespace dusknet
