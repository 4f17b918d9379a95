// Turns a world of solids into what a colour camera and a depth sensor would record.
#pragma once
#include <cstdlib>
#include <vector>

#include "core/image.h"
#include "math/scene/sensors.h"

namespace dusknet {

// All of a world but its solids.
struct Optics {
    int width = 0, height = 0;
    Camera camera;
    scene::Lighting lighting;
    scene::ColourSensor colour;
    scene::DepthSensor depth;

    int margin() const {
        return std::max({colour.radius, depth.radius, scene::DepthSensor::shadow_taps * std::abs(depth.shadow_step)});
    }
    int pitch() const { return round_up(width + 2 * margin(), 16); }
    size_t plane_floats() const { return size_t(pitch()) * (height + 2 * margin()); }

    // `memory` holds Planes::count times plane_floats().
    scene::Planes planes_in(float* memory) const {
        const auto plane = [&](int i) {
            return scene::Plane{memory + i * plane_floats() + margin() * (pitch() + 1), pitch()};
        };
        return {plane(0), plane(1), plane(2), plane(3), plane(4), plane(5)};
    }
};

struct World {
    Optics optics;
    std::vector<scene::Solid> solids;  // the first is a room, which every ray meets
};

struct Shot {
    ColourImage colour;
    DepthMap depth;
    Image<uint8_t> people;  // whom each pixel of the colour image shows, or 0

    Shot(int width, int height) : colour(width, height, 3), depth(width, height, 1), people(width, height, 1) {}
};

class Renderer {
public:
    virtual ~Renderer() = default;

    // Safe to call from several threads, and while the back end does other work.
    virtual Shot render(const World& world) = 0;
};

}  // namespace dusknet
