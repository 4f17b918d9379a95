#include "scene/stage.h"

namespace dusknet::scene {

void Stage::add(Form form, const Place& centre, Vector3 half, const Material& material, float taper) {
    const Optics& optics = world_.optics;
    const float widest = 1 + std::abs(taper);
    const auto bounds = form == Form::room || form == Form::vault
                            ? pixels::Rect{0, 0, optics.width, optics.height}
                            : bounds_of(centre, {half.x * widest, half.y, half.z * widest});
    if (!bounds) return;
    const Rotation to_own{to_camera(centre.x) * (1 / half.x), to_camera(centre.y) * (1 / half.y),
                          to_camera(centre.z) * (1 / half.z)};
    world_.solids.push_back(
        {form, person_, taper, to_own, to_own * to_camera(eye_.origin - centre.origin), half, *bounds, material});
}

void Stage::cone(const Place& base, float length, float base_radius, float end_radius, const Material& material,
                 float flatness) {
    const float radius = (base_radius + end_radius) / 2, taper = (end_radius - base_radius) / (2 * radius);
    add(Form::cone, base.moved(0, length / 2, 0), {radius, std::abs(length) / 2, radius * flatness}, material,
        length > 0 ? taper : -taper);
}

bool Stage::shows(Vector3 point, float slack) const {
    const Vector3 seen = to_camera(point - eye_.origin);
    const auto [x, y] = project(seen);
    const auto inside = [&](float place, int size) { return std::abs(place / size - 0.5F) < 0.5F + slack; };
    return seen.z > nearest_hit && inside(x, world_.optics.width) && inside(y, world_.optics.height);
}

float Stage::half_view() const { return std::atan2(world_.optics.camera.cx, world_.optics.camera.fx) / radians(1); }

pixels::Point Stage::project(Vector3 seen) const {
    const Camera& camera = world_.optics.camera;
    return {camera.cx + camera.fx * seen.x / seen.z, camera.cy + camera.fy * seen.y / seen.z};
}

// Of a box's corners, and of the points where its edges pass behind the camera.
std::optional<pixels::Rect> Stage::bounds_of(const Place& centre, Vector3 half) const {
    Vector3 corners[8];
    for (int i = 0; i < 8; ++i) {
        const auto side = [&](int bit, float reach) { return (i & bit) != 0 ? reach : -reach; };
        corners[i] = to_camera(centre.moved(side(1, half.x), side(2, half.y), side(4, half.z)).origin - eye_.origin);
    }
    float left = no_hit, right = -no_hit, top = no_hit, bottom = -no_hit;
    const auto include = [&](Vector3 seen) {
        const auto [x, y] = project(seen);
        left = least(left, x), right = most(right, x), top = least(top, y), bottom = most(bottom, y);
    };
    for (int i = 0; i < 8; ++i) {
        const Vector3 corner = corners[i];
        if (corner.z < nearest_hit) continue;
        include(corner);
        for (const int bit : {1, 2, 4})
            if (const Vector3 other = corners[i ^ bit]; other.z < nearest_hit)
                include(corner + (other - corner) * ((corner.z - nearest_hit) / (corner.z - other.z)));
    }
    const auto pixel = [](float place, int size) { return int(std::ceil(clamped<float>(place, 0, size))); };
    const int width = world_.optics.width, height = world_.optics.height, x = pixel(left, width),
              y = pixel(top, height);
    const pixels::Rect bounds{x, y, pixel(right, width) - x, pixel(bottom, height) - y};
    return bounds.width > 0 && bounds.height > 0 ? std::optional(bounds) : std::nullopt;
}

}  // namespace dusknet::scene
