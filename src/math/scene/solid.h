// The solids that scenes are made of, and where a ray from the camera meets one.
#pragma once
#include <cstdint>

#include "math/pixels/warp.h"
#include "math/pose.h"

namespace dusknet::scene {

using pixels::clamped;
using pixels::least;
using pixels::most;

// Each fills -1..1 along its own axes. A cone and a vault lie along y. A room and a vault are seen from inside.
enum class Form : uint8_t { ball, cone, box, room, vault };

constexpr float nearest_hit = 0.05F, no_hit = 1e6F;

enum class Pattern : int32_t { checks, patches, blotches };

struct Material {
    Vector3 first, second;  // linear reflectances
    Pattern pattern = Pattern::patches;
    Vector3 cells;     // of the pattern, a metre along each axis
    float cut = 1;     // patches and blotches take the second colour where their noise, -1..1, is above this
    float motley = 0;  // how far each cell's colour strays
    float grain = 0, grains = 10;     // smooth shading: its strength, and its features a metre
    float folds = 0, steps = 0;       // metres of relief that go with the grain, and with each cell
    float echo = 1, second_echo = 1;  // how much of the depth sensor's light each colour returns
    float glow = 0;
    uint32_t seed = 0;
};

struct Solid {
    Form form = Form::box;
    uint8_t person = 0;  // whose it is, from 1
    float taper = 0;     // a cone's radius is 1 + taper * y
    Rotation to_own;     // from the camera's axes to its own, scaled as well as turned
    Vector3 eye;         // the camera, in its own coordinates
    Vector3 half;        // metres to each of its own units
    pixels::Rect bounds;
    Material material;
};

// It advances one metre of depth, so a distance along it is a depth.
DUSK_HD Vector3 ray_of(const Camera& camera, int x, int y) {
    return {(float(x) - camera.cx) * (1 / camera.fx), (float(y) - camera.cy) * (1 / camera.fy), 1};
}

// A root of a t^2 + 2 b t + c: with side -1 where it falls through zero, and with 1 where it rises.
DUSK_HD float crossing(float a, float b, float c, float side) {
    const float discriminant = b * b - a * c, root = (side * sqrtf(most(discriminant, 0.0F)) - b) / a;
    return discriminant > 0 ? root : no_hit;
}

DUSK_HD float cone_depth(Vector3 eye, Vector3 way, float taper) {
    const float radius = 1 + taper * eye.y, widening = taper * way.y;
    const float side =
        crossing(way.x * way.x + way.z * way.z - widening * widening, eye.x * way.x + eye.z * way.z - widening * radius,
                 eye.x * eye.x + eye.z * eye.z - radius * radius, -1);
    const float end = way.y > 0 ? -1 : 1, cap = (end - eye.y) / way.y, rim = 1 + taper * end;
    const Vector3 on_cap = eye + way * cap;
    const float on_side = fabsf(eye.y + way.y * side) <= 1 ? side : no_hit;
    return on_cap.x * on_cap.x + on_cap.z * on_cap.z <= rim * rim ? cap : on_side;
}

DUSK_HD float box_depth(Vector3 eye, Vector3 way, bool from_inside) {
    const Vector3 pace{1 / way.x, 1 / way.y, 1 / way.z}, middle{-eye.x * pace.x, -eye.y * pace.y, -eye.z * pace.z};
    const Vector3 reach{fabsf(pace.x), fabsf(pace.y), fabsf(pace.z)}, in = middle - reach, out = middle + reach;
    const float entry = most(in.z, most(in.y, most(in.x, -no_hit)));
    const float exit = least(out.z, least(out.y, least(out.x, no_hit)));
    return from_inside ? exit : entry < exit ? entry : no_hit;
}

// `form` is the solid's. It is passed apart so that a caller can make it a constant.
DUSK_HD float depth_of(const Solid& solid, Form form, Vector3 ray) {
    const Vector3 eye = solid.eye, way = solid.to_own * ray;
    const float depth = form == Form::ball    ? crossing(dot(way, way), dot(eye, way), dot(eye, eye) - 1, -1)
                        : form == Form::cone  ? cone_depth(eye, way, solid.taper)
                        : form == Form::vault ? crossing(way.x * way.x + way.z * way.z, eye.x * way.x + eye.z * way.z,
                                                         eye.x * eye.x + eye.z * eye.z - 1, 1)
                                              : box_depth(eye, way, form == Form::room);
    return depth > nearest_hit ? depth : no_hit;
}

// In the camera's axes, of unit length, and pointing in or out. `point` is in the solid's own coordinates.
DUSK_HD Vector3 normal_at(const Solid& solid, Form form, Vector3 point) {
    const Vector3 far{fabsf(point.x), fabsf(point.y), fabsf(point.z)};
    Vector3 own = point;
    if (form == Form::box || form == Form::room) {
        const float largest = most(far.x, most(far.y, far.z));
        own = {far.x < largest ? 0 : point.x, far.y < largest ? 0 : point.y, far.z < largest ? 0 : point.z};
    } else if (form != Form::ball) {
        const bool on_cap = far.y > 0.999F;
        own = {on_cap ? 0 : point.x, on_cap ? point.y : -solid.taper * (1 + solid.taper * point.y),
               on_cap ? 0 : point.z};
    }
    return unit(solid.to_own.x * own.x + solid.to_own.y * own.y + solid.to_own.z * own.z);
}

}  // namespace dusknet::scene
