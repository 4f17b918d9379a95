// Rotations and rigid motions between cameras.
#pragma once
#include <algorithm>
#include <cmath>

#include "core/host_device.h"
#include "math/camera.h"

namespace dusknet {

DUSK_HD Vector3 operator+(Vector3 a, Vector3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DUSK_HD Vector3 operator-(Vector3 a, Vector3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DUSK_HD Vector3 operator*(Vector3 a, float factor) { return {a.x * factor, a.y * factor, a.z * factor}; }
DUSK_HD float dot(Vector3 a, Vector3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DUSK_HD Vector3 cross(Vector3 a, Vector3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
DUSK_HD float length(Vector3 a) { return std::sqrt(dot(a, a)); }
DUSK_HD Vector3 unit(Vector3 a) { return a * (1 / length(a)); }

// By rows.
struct Rotation {
    Vector3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};

    DUSK_HD Vector3 operator*(Vector3 point) const { return {dot(x, point), dot(y, point), dot(z, point)}; }
    Rotation operator*(const Rotation& first) const {
        const Rotation columns = first.inverse();
        return {columns * x, columns * y, columns * z};
    }
    Rotation inverse() const { return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}; }

    // How far it moves an axis: about the angle in radians, when that is small.
    float turn() const {
        const Rotation none;
        return std::max({length(x - none.x), length(y - none.y), length(z - none.z)});
    }
};

// A point P of one camera is rotation * P + translation, in metres, in another.
struct Pose {
    Rotation rotation;
    Vector3 translation;
};

}  // namespace dusknet
