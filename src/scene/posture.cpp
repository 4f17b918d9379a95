#include "scene/posture.h"

namespace dusknet::scene {
namespace {

Limb hanging_arm(Dice& dice) { return {dice(-10, 12), dice(2, 14), dice(0, 40), dice(3, 30)}; }

Limb busy_arm(Dice& dice) {
    switch (dice.pick({4, 2, 1.5F, 1.5F, 1, 1.5F, 1})) {
        case 0: return {dice(-5, 40), dice(2, 20), dice(0, 50), dice(50, 110)};      // holding something
        case 1: return {dice(-25, -5), dice(8, 22), dice(20, 60), dice(30, 60)};     // in a pocket
        case 2: return {dice(10, 30), dice(0, 12), dice(60, 85), dice(90, 115)};     // folded
        case 3: return {dice(20, 70), dice(0, 30), dice(10, 45), dice(120, 150)};    // at the face
        case 4: return {dice(-25, -5), dice(30, 45), dice(70, 100), dice(75, 100)};  // on the hip
        case 5: return {dice(30, 110), dice(-15, 70), dice(-20, 50), dice(0, 70)};   // reaching
        default: return {dice(0, 60), dice(50, 160), dice(-90, 0), dice(0, 100)};    // waving
    }
}

void pose_arms(Dice& dice, Posture& posture, float busy) {
    for (Limb& arm : posture.arms)
        if (dice.chance(busy)) arm = busy_arm(dice);
    if (dice.chance(busy / 2)) posture.arms[1] = posture.arms[0];
}

void stride(Dice& dice, Posture& posture) {
    const float swing = dice(14, 32), phase = dice(0, 6.283F);
    for (int i = 0; i < 2; ++i) {
        const float own = phase + 3.1416F * i, forward = swing * std::sin(own);
        posture.legs[i] = {forward + 8, dice(-2, 4), 0, dice(3, 15) + 50 * std::fmax(0.0F, std::cos(own + 0.5F))};
        posture.arms[i].forward -= forward * dice(0.4F, 1.1F);
    }
    posture.lean += dice(0, 6);
}

void sit(Dice& dice, Posture& posture) {
    const float thigh = dice(75, 98), spread = dice(0, 22);
    for (Limb& leg : posture.legs) leg = {thigh + dice.within(5), spread + dice.within(5), 0, dice(55, 110)};
    if (dice.chance(0.2F)) posture.legs[dice.below(2)] = {thigh + 18, -15, 0, dice(60, 95)};  // crossed
    posture.lean = dice(-22, 22), posture.stoop = dice(0, 22);
    for (Limb& arm : posture.arms) arm = {dice(0, 45) + posture.lean, dice(3, 22), dice(10, 55), dice(35, 90)};
}

void bend(Dice& dice, Posture& posture) {
    posture.lean = dice(15, 65), posture.stoop = dice(10, 35), posture.nod = dice(-30, 15);
    for (Limb& leg : posture.legs) leg.forward = dice(0, 30), leg.bend = dice(0, 40);
    for (Limb& arm : posture.arms) arm.forward += (posture.lean + posture.stoop) * dice(0.5F, 1.2F);
}

void crouch(Dice& dice, Posture& posture) {
    const int way = dice.pick({3, 2, 1});
    const float thigh = dice(75, 120);
    for (Limb& leg : posture.legs) leg = {thigh + dice.within(8), dice(5, 28), 0, thigh + dice(25, 40)};
    if (way == 1) posture.legs[dice.below(2)] = {dice(0, 50), dice(0, 10), 0, dice(115, 145)};  // on one knee
    if (way == 2)                                                                               // on the floor
        for (Limb& leg : posture.legs) leg.forward = dice(90, 135), leg.bend = 2 * (leg.forward - 88);
    posture.lean = way == 2 ? dice(-15, 15) : dice(10, 45), posture.stoop = dice(5, 25), posture.nod = dice(-25, 15);
    for (Limb& arm : posture.arms) arm = {dice(20, 75), dice(0, 25), dice(0, 50), dice(10, 80)};
}

}  // namespace

Posture draw_posture(Dice& dice, Activity activity) {
    Posture posture{activity,        dice(-3, 5),   dice(-2, 12),   dice.within(5),
                    dice.within(18), dice(-10, 30), dice.within(45)};
    for (Limb& arm : posture.arms) arm = hanging_arm(dice);
    for (Limb& leg : posture.legs) leg = {dice(-6, 12), dice(-1, 8), 0, dice(0, 14)};
    if (dice.chance(0.1F)) posture.sway = dice.within(20);
    if (activity == Activity::walk) stride(dice, posture);
    if (activity == Activity::sit) sit(dice, posture);
    if (activity == Activity::bend) bend(dice, posture);
    if (activity == Activity::crouch) crouch(dice, posture);
    pose_arms(dice, posture, activity == Activity::stand ? 0.45F : 0.25F);
    return posture;
}

}  // namespace dusknet::scene
