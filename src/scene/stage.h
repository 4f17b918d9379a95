// Collects solids, and puts each in the camera's frame.
#pragma once
#include <optional>

#include "plan/renderer.h"
#include "scene/place.h"

namespace dusknet::scene {

class Stage {
public:
    Stage(const Optics& optics, const Place& eye) : world_{optics}, eye_(eye) {}

    // One that is out of view is dropped.
    void add(Form form, const Place& centre, Vector3 half, const Material& material, float taper = 0);

    void ball(const Place& centre, Vector3 half, const Material& material) { add(Form::ball, centre, half, material); }
    // It stands on `base`.
    void block(const Place& base, Vector3 size, const Material& material) {
        add(Form::box, base.moved(0, size.y / 2, 0), size * 0.5F, material);
    }
    // It rises from `base`, or with a negative length hangs from it. `flatness` is its depth over its width.
    void cone(const Place& base, float length, float base_radius, float end_radius, const Material& material,
              float flatness = 1);

    // The solids that follow are this person's, or with 0 nobody's.
    void give_to(int person) { person_ = person; }

    const Place& eye() const { return eye_; }
    Vector3 to_camera(Vector3 direction) const {
        return {dot(direction, eye_.x), -dot(direction, eye_.y), dot(direction, eye_.z)};
    }
    // `slack` widens the image by that share on every side.
    bool shows(Vector3 point, float slack = 0) const;
    float half_view() const;  // across, in degrees

    World& world() { return world_; }

private:
    pixels::Point project(Vector3 seen) const;
    std::optional<pixels::Rect> bounds_of(const Place& centre, Vector3 half) const;

    World world_;
    Place eye_;
    uint8_t person_ = 0;
};

}  // namespace dusknet::scene
