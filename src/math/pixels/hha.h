// Surface normals and the HHA encoding of Gupta et al. (2014).
//
// Depth appears here as nearness, 1 / metres, because a plane's nearness is linear in the pixel's coordinates, and
// stays so under any warp of the image. `rays` takes a pixel to the x and y of its ray at z = 1. As it includes the
// warp, normals and heights come out in the real camera's frame, however the image was flipped or turned.
#pragma once
#include "math/camera.h"
#include "math/pixels/colour.h"
#include "math/pixels/warp.h"

namespace dusknet::pixels {

constexpr int normal_radius = 3;

struct Level {
    Vector3 gravity{0, 1, 0};
    float camera_height = 0;  // metres above the floor
};

DUSK_HD Warp rays_of(const Camera& camera) {
    return Warp::shift(-camera.cx, -camera.cy).then(Warp::scale(1 / camera.fx, 1 / camera.fy));
}

DUSK_HD float along(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// A vector too short to have a direction becomes zero.
DUSK_HD Vector3 direction_of(Vector3 v) {
    const float squared = along(v, v), scale = squared > 1e-36F ? 1 / sqrtf(squared) : 0;
    return {v.x * scale, v.y * scale, v.z * scale};
}

// Sums over the readings w in one row of a window, at offsets i. Only positive nearness is a reading.
struct RowSums {
    float n = 0, i = 0, ii = 0, w = 0, wi = 0;

    DUSK_HD static float presence_of(float nearness) { return nearness > 0 ? 1 : 0; }
    DUSK_HD static float reading_of(float nearness) { return most(nearness, 0.0F); }

    DUSK_HD void add(float offset, float nearness) { add(offset, presence_of(nearness), reading_of(nearness)); }
    DUSK_HD void add(float offset, float present, float reading) {
        n += present, i += present * offset, ii += present * (offset * offset);
        w += reading, wi += reading * offset;
    }
};

// nearness = across * i + down * j + centre. All zero when the readings lie on one line.
struct Plane {
    float across = 0, down = 0, centre = 0;
};

// Sums over a window's rows, at offsets j. Integer offsets keep the fit exact enough for single precision.
struct WindowSums {
    float n = 0, i = 0, j = 0, ii = 0, ij = 0, jj = 0, w = 0, wi = 0, wj = 0;

    DUSK_HD void add(float offset, const RowSums& row) {
        n += row.n, i += row.i, ii += row.ii, w += row.w, wi += row.wi;
        j += row.n * offset, ij += row.i * offset, jj += row.n * (offset * offset), wj += row.w * offset;
    }

    DUSK_HD Plane fit() const {
        const float a = n * ii - i * i, b = n * ij - i * j, c = n * jj - j * j, determinant = a * c - b * b;
        const float p = n * wi - i * w, q = n * wj - j * w;
        const float scale = determinant > 0.5F ? 1 / (determinant * n) : 0;
        const float across = c * p - b * q, down = a * q - b * p;
        return {across * n * scale, down * n * scale, (w * determinant - across * i - down * j) * scale};
    }
};

// Unit length and pointing away from the camera, or zero for no plane.
DUSK_HD Vector3 normal_of(Plane plane, const Warp& rays, Point ray) {
    const float scale = 1 / rays.determinant(), sign = plane.centre < 0 ? -1 : 1;
    const float x = (plane.across * rays.yy - plane.down * rays.yx) * scale;
    const float y = (plane.down * rays.xx - plane.across * rays.xy) * scale;
    return direction_of({sign * x, sign * y, sign * (plane.centre - x * ray.x - y * ray.y)});
}

// The arc cosine to 0.004 degrees (Abramowitz and Stegun, 4.4.45).
DUSK_HD float degrees_of(float cosine) {
    const float x = least(fabsf(cosine), 1.0F);
    const float acute = sqrtf(1 - x) * (89.996131F + x * (-12.153260F + x * (4.254842F - x * 1.073110F)));
    return cosine < 0 ? 180 - acute : acute;
}

// Disparity, height and angle, as 0..1.
DUSK_HD Triple hha(float metres, Point ray, Vector3 normal, const Level& level) {
    const float height = level.camera_height - metres * along(level.gravity, {ray.x, ray.y, 1});
    const float angle = along(normal, normal) > 0 ? degrees_of(along(normal, level.gravity)) : 180;
    return {least((310 / 255.0F) / most(metres, 1.0F), 1.0F), clamped(height * (100 / 255.0F), 0.0F, 1.0F),
            (angle + 38) * (1 / 255.0F)};
}

// A void is infinitely far, with no height and no normal.
DUSK_HD Triple hha_or_void(float nearness, Point ray, Vector3 normal, const Level& level) {
    const Triple surface = hha(1 / fabsf(nearness), ray, normal, level);
    const bool is_void = nearness == 0;
    return {is_void ? 0 : surface.r, is_void ? 0 : surface.g, is_void ? 218 / 255.0F : surface.b};
}

}  // namespace dusknet::pixels
