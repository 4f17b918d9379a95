#include "cpu/pixels/hha_image.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/parallel.h"
#include "cpu/pixels/fill.h"
#include "cpu/pixels/paint.h"
#include "math/pixels/level.h"
#include "plan/pixels/piece.h"

namespace dusknet::cpu {
namespace {

using namespace pixels;

Image<float> signed_nearness(const DepthMap& depth, const DepthMap& raw) {
    Image<float> nearness(depth.width, depth.height, 1);
    std::ranges::transform(depth.pixels, raw.pixels, nearness.pixels.begin(), [](float metres, float reading) {
        return reading > 0 ? nearness_of(metres) : -nearness_of(metres);
    });
    return nearness;
}

ColourImage to_levels(const Image<float>& values) {
    ColourImage picture(values.width, values.height, 3);
    std::ranges::transform(values.pixels, picture.pixels.begin(), [](float value) { return std::lrint(255 * value); });
    return picture;
}

Image<Vector3> normals_of(const Image<float>& nearness, const Warp& rays, int radius) {
    const int width = nearness.width, height = nearness.height;
    Image<RowSums> rows(width, height, 1);
    parallel_for(height, [&](int64_t y) {
        for (int x = 0; x < width; ++x)
            for (int i = std::max(-radius, -x); i <= std::min(radius, width - 1 - x); ++i)
                rows.at(x, y)->add(i, *nearness.at(x + i, y));
    });
    Image<Vector3> normals(width, height, 1);
    parallel_for(height, [&](int64_t row) {
        for (int x = 0, y = row; x < width; ++x) {
            WindowSums sums;
            for (int j = std::max(-radius, -y); j <= std::min(radius, height - 1 - y); ++j)
                sums.add(j, *rows.at(x, y + j));
            *normals.at(x, y) = normal_of(sums.fit(), rays, rays(x, y));
        }
    });
    return normals;
}

Vector3 reference_gravity(const Image<float>& nearness, const Warp& rays) {
    const Image<Vector3> normals = normals_of(nearness, rays, 10);
    const auto sum = [&](auto term) {
        std::array<double, Totals::count> exact{};
        for (const Vector3& normal : normals.pixels) {
            const Totals part = term(Patch{normal});
            for (int i = 0; i < Totals::count; ++i) exact[i] += part.value[i];
        }
        Totals totals;
        std::ranges::copy(exact, totals.value);
        return totals;
    };
    const Vector3 gravity = find_gravity(sum, 24);
    constexpr float sine_of_least_tilt = 0.0017453F;  // 0.1 degrees
    return std::hypot(gravity.x, gravity.z) > sine_of_least_tilt ? gravity : Vector3{0, 1, 0};
}

float reference_camera_height(const DepthMap& depth, const Warp& rays, Vector3 gravity) {
    float lowest = 0;
    for (int y = 0; y < depth.height; ++y)
        for (int x = 0; x < depth.width; ++x)
            lowest = std::max(lowest, *depth.at(x, y) * along(gravity, {rays(x, y).x, rays(x, y).y, 1}));
    return lowest < 0.9F ? 1.3F : lowest;
}

}  // namespace

void keep_readings(DepthMap& depth, std::string_view depth_name, const Image<float>& mask, std::string_view mask_name) {
    if (mask.width != depth.width || mask.height != depth.height)
        fail("{} is {}x{} but {} is {}x{}; the mask is the same map before its holes were filled", mask_name,
             mask.width, mask.height, depth_name, depth.width, depth.height);
    for (size_t i = 0; i < mask.pixels.size(); ++i)
        if (mask.pixels[i] == no_reading) depth.pixels[i] = no_reading;
}

HhaImage network_hha(const Frame& frame, const DepthMap& raw) {
    const DepthMap& depth = frame.depth;
    Frame readings = frame;
    std::ranges::transform(depth.pixels, raw.pixels, readings.depth.pixels.begin(),
                           [](float metres, float reading) { return reading > 0 ? metres : no_reading; });
    const Level level = fill_depth(readings, false, true).level;

    const Image<float> nearness = signed_nearness(depth, raw);
    Image<float> values(depth.width, depth.height, 3);
    const NetworkInput input{{.source = Source::depth}, {values.pixels.data(), {1, depth.height, depth.width, 3}, 3}};
    const Stroke stroke =
        make_stroke(input, map_of(nearness), &level, fit_frame(frame, 0, input.view.shape, Fit::stretch));
    paint({&stroke, 1});
    return {to_levels(values), level};
}

HhaImage reference_hha(const Frame& frame, const DepthMap& raw) {
    const DepthMap& depth = frame.depth;
    const Warp rays = rays_of(camera_of(frame));
    const Image<float> nearness = signed_nearness(depth, raw);
    const Vector3 gravity = frame.rig.gravity ? *frame.rig.gravity : reference_gravity(nearness, rays);
    const Level level{gravity, frame.rig.camera_height.value_or(reference_camera_height(depth, rays, gravity))};

    const Image<Vector3> normals = normals_of(nearness, rays, normal_radius);
    Image<float> values(depth.width, depth.height, 3);
    for (int y = 0; y < depth.height; ++y)
        for (int x = 0; x < depth.width; ++x) {
            const Triple encoded = hha(*depth.at(x, y), rays(x, y), *normals.at(x, y), level);
            for (int c = 0; c < 3; ++c) values.at(x, y)[c] = encoded[c];
        }
    return {to_levels(values), level};
}

}  // namespace dusknet::cpu
