// The camera is level. Figures and crates are cut-outs that face it, and a figure's limbs bulge towards it.
#include <algorithm>
#include <cmath>

#include "dataset/synth.h"

namespace dusknet {
namespace {

constexpr int nobody = -1;

Camera camera_of(const auto& image) {
    const float focal = 277.F * image.width / 320;
    return {focal, focal, (image.width - 1) / 2.F, (image.height - 1) / 2.F};
}

struct Paint {
    float red, green, blue;

    Paint operator*(float gain) const { return {red * gain, green * gain, blue * gain}; }
    static Paint any(Random& random, float low, float high) {
        return {random.uniform(low, high), random.uniform(low, high), random.uniform(low, high)};
    }
};

struct Surface {
    float depth;
    Paint paint;
    int figure = nobody;
};

// Metres to the right of the camera and above the floor.
struct Place {
    float x, up;
};

class Stage {
public:
    Stage(Random& random, int width, int height)
        : eye_height_(random.uniform(1.1F, 1.7F)), back_wall_(random.uniform(6.5F, 9)), surfaces_(width, height, 1) {
        const Camera camera = camera_of(surfaces_);
        const float to_left = random.uniform(3, 4.5F), to_right = random.uniform(3, 4.5F),
                    tile = random.uniform(0.5F, 1);
        const Paint wall = Paint::any(random, 0.55F, 0.9F), floor = Paint::any(random, 0.3F, 0.55F);
        for (int v = 0; v < height; ++v) {
            for (int u = 0; u < width; ++u) {
                const float x = (u - camera.cx) / camera.fx, down = (v - camera.cy) / camera.fy;
                Surface& surface = *surfaces_.at(u, v) = {back_wall_, wall};
                if (const float z = (x < 0 ? -to_left : to_right) / x; z < surface.depth) surface = {z, wall * 0.8F};
                if (const float z = eye_height_ / down; down > 0 && z < surface.depth) {
                    const bool odd = (std::lround(x * z / tile) + std::lround(z / tile)) % 2 != 0;
                    surface = {z, floor * (odd ? 0.85F : 1)};
                }
            }
        }
    }

    float back_wall() const { return back_wall_; }
    const Image<Surface>& surfaces() const { return surfaces_; }

    void add_crate(Place low, Place high, float depth, Paint paint) {
        for_pixels_between(low, high, depth, [&](Place, Surface& surface) {
            if (depth < surface.depth) surface = {depth, paint};
        });
    }

    // All points within `radius` of the line from a to b.
    void add_limb(Place a, Place b, float radius, float depth, Paint paint, int figure) {
        const Place low{std::min(a.x, b.x) - radius, std::min(a.up, b.up) - radius};
        const Place high{std::max(a.x, b.x) + radius, std::max(a.up, b.up) + radius};
        const float dx = b.x - a.x, dup = b.up - a.up;
        for_pixels_between(low, high, depth, [&](Place at, Surface& surface) {
            const float along =
                std::clamp(((at.x - a.x) * dx + (at.up - a.up) * dup) / (dx * dx + dup * dup), 0.F, 1.F);
            const float off = std::hypot(at.x - a.x - along * dx, at.up - a.up - along * dup);
            if (off >= radius) return;
            const float bulge = std::sqrt(radius * radius - off * off);
            if (depth - bulge < surface.depth)
                surface = {depth - bulge, paint * (0.55F + 0.45F * bulge / radius), figure};
        });
    }

private:
    template <class Visit>
    void for_pixels_between(Place low, Place high, float depth, Visit visit) {
        const Camera camera = camera_of(surfaces_);
        const auto column = [&](float x) { return static_cast<int>(std::ceil(camera.cx + camera.fx * x / depth)); };
        const auto row = [&](float up) {
            return static_cast<int>(std::ceil(camera.cy + camera.fy * (eye_height_ - up) / depth));
        };
        for (int v = std::max(row(high.up), 0); v < std::min(row(low.up), surfaces_.height); ++v)
            for (int u = std::max(column(low.x), 0); u < std::min(column(high.x), surfaces_.width); ++u)
                visit({(u - camera.cx) * depth / camera.fx, eye_height_ - (v - camera.cy) * depth / camera.fy},
                      *surfaces_.at(u, v));
    }

    float eye_height_, back_wall_;
    Image<Surface> surfaces_;
};

void add_figure(Stage& stage, Random& random, float x, float depth, int figure) {
    const float tall = random.uniform(1.5F, 1.9F), build = random.uniform(0.9F, 1.2F) * tall;
    const Paint shirt = Paint::any(random, 0.05F, 1), trousers = Paint::any(random, 0.05F, 0.45F);
    const Paint skin = Paint{1, 0.76F, 0.6F} * random.uniform(0.4F, 1);
    const auto at = [&](float across, float up) { return Place{x + across * tall, up * tall}; };
    stage.add_limb(at(0, 0.915F), at(0, 0.94F), 0.06F * tall, depth, skin, figure);
    stage.add_limb(at(0, 0.56F), at(0, 0.765F), 0.095F * build, depth, shirt, figure);
    for (const float side : {-1.F, 1.F}) {
        const Place hand = at(side * random.uniform(0.13F, 0.22F), random.uniform(0.45F, 0.55F));
        stage.add_limb(at(side * 0.1F, 0.79F), hand, 0.032F * build, depth, shirt, figure);
        const Place foot = at(side * random.uniform(0.05F, 0.13F), 0.045F);
        stage.add_limb(at(side * 0.048F, 0.5F), foot, 0.045F * build, depth, trousers, figure);
    }
}

// Each figure has its own slice of the view, so that none hides much of another.
int add_figures(Stage& stage, Random& random) {
    const int count = 1 + random.below(3);
    for (int figure = 0; figure < count; ++figure) {
        const float depth = random.uniform(2.5F, 5.5F);
        const float direction = 0.9F * ((figure + random.uniform(0.2F, 0.8F)) / count - 0.5F);
        add_figure(stage, random, direction * depth, depth, figure);
    }
    return count;
}

void add_crates(Stage& stage, Random& random) {
    for (int count = 1 + random.below(4); count > 0; --count) {
        const float x = random.uniform(-3, 2.5F), depth = random.uniform(5.8F, stage.back_wall() - 0.2F);
        const Place corner{x + random.uniform(0.4F, 1.4F), random.uniform(0.4F, 2)};
        stage.add_crate({x, 0}, corner, depth, Paint::any(random, 0.1F, 0.9F));
    }
}

Box visible_box(const Image<Surface>& surfaces, int figure) {
    const int width = surfaces.width, height = surfaces.height;
    int left = width, top = height, right = 0, bottom = 0;
    for (int v = 0; v < height; ++v) {
        for (int u = 0; u < width; ++u) {
            if (surfaces.at(u, v)->figure != figure) continue;
            left = std::min(left, u), right = std::max(right, u + 1);
            top = std::min(top, v), bottom = std::max(bottom, v + 1);
        }
    }
    return Box::from_edges(float(left) / width, float(top) / height, float(right) / width, float(bottom) / height);
}

// Like a structured-light sensor: noise that grows with the square of the depth, and a shadow left of near edges.
Frame photograph(const Image<Surface>& surfaces, Random& random, float light) {
    const int width = surfaces.width, height = surfaces.height;
    Frame frame{.colour{width, height, 3}, .depth{width, height, 1}, .rig{.camera = camera_of(surfaces)}};
    for (int v = 0; v < height; ++v) {
        for (int u = 0; u < width; ++u) {
            const Surface& surface = *surfaces.at(u, v);
            const auto [red, green, blue] = surface.paint * (255 * light * (1 - 0.03F * surface.depth));
            uint8_t* pixel = frame.colour.at(u, v);
            for (const float level : {red, green, blue})
                *pixel++ = std::clamp(level + random.uniform(-4, 4), 0.F, 255.F);
            const bool shadowed = u + 2 < width && surfaces.at(u + 2, v)->depth < surface.depth - 0.5F;
            const float noise = random.uniform(-3e-4F, 3e-4F) * surface.depth * surface.depth;
            *frame.depth.at(u, v) = shadowed ? no_reading : surface.depth + noise;
        }
    }
    return frame;
}

}  // namespace

Scene render_scene(Random random, bool dark, int width) {
    Stage stage(random, width, width * 3 / 4);
    add_crates(stage, random);
    const int figures = add_figures(stage, random);
    const float light = dark ? random.uniform(0, 0.06F) : random.uniform(0.7F, 1.1F);
    Scene scene{photograph(stage.surfaces(), random, light)};
    for (int figure = 0; figure < figures; ++figure) scene.labels.push_back({0, visible_box(stage.surfaces(), figure)});
    return scene;
}

}  // namespace dusknet
