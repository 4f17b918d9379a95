#pragma once
#include <numbers>

#include "math/pose.h"

namespace dusknet::scene {

inline float radians(float degrees) { return degrees * (std::numbers::pi_v<float> / 180); }

// A thing's own axes in the world: right, up and its front, in metres. The floor is y = 0. Angles are in degrees.
struct Place {
    Vector3 origin, x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1};

    Place moved(float right, float up, float forward) const {
        return {origin + x * right + y * up + z * forward, x, y, z};
    }
    Place turned(float angle) const { return spun(&Place::z, &Place::x, angle); }  // to the right
    Place tipped(float angle) const { return spun(&Place::y, &Place::z, angle); }  // its top forward
    Place rolled(float angle) const { return spun(&Place::x, &Place::y, angle); }  // its foot to the right

private:
    Place spun(Vector3 Place::*from, Vector3 Place::*to, float angle) const {
        const float cosine = std::cos(radians(angle)), sine = std::sin(radians(angle));
        Place result = *this;
        result.*from = this->*from * cosine + this->*to * sine;
        result.*to = this->*to * cosine - this->*from * sine;
        return result;
    }
};

}  // namespace dusknet::scene
