// A clothed body of about forty solids.
#pragma once
#include "scene/palette.h"
#include "scene/posture.h"
#include "scene/stage.h"

namespace dusknet::scene {

struct Person {
    float size = 1;   // over a height of 1.75 m
    float girth = 1;  // with clothes
    Posture posture;

    float hip_height() const;  // that puts the lowest foot or knee on the floor
    float head_height() const;
};

Person draw_person(Dice& dice, Activity activity);

// `ground` is under the hips.
void add_person(Stage& stage, Dice& dice, Palette& palette, const Person& person, const Place& ground);

}  // namespace dusknet::scene
