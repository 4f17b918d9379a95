// A body's joint angles, in degrees from standing straight with the arms hanging.
#pragma once
#include "scene/dice.h"

namespace dusknet::scene {

enum class Activity : uint8_t { stand, walk, sit, bend, crouch };

struct Limb {
    float forward = 0, out = 0;  // at the shoulder or hip
    float twist = 0, bend = 0;   // the twist turns an elbow's bend inwards
};

struct Posture {
    Activity activity = Activity::stand;
    float lean = 0, stoop = 0, sway = 0, twist = 0;  // the first is at the hips, and the second at the waist
    float nod = 0, glance = 0;
    Limb arms[2], legs[2];  // left, right
};

Posture draw_posture(Dice& dice, Activity activity);

}  // namespace dusknet::scene
