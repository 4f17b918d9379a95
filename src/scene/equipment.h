// The camera, its two sensors and the light.
#pragma once
#include "scene/dice.h"
#include "scene/options.h"
#include "scene/stage.h"

namespace dusknet::scene {

struct Mount {
    float height, pitch, roll;  // the pitch is downwards

    bool is_overhead() const { return pitch > 45; }
};

Mount draw_mount(Dice& dice, bool simple);

// All but the lighting.
Optics draw_optics(Dice& dice, const SceneOptions& options, bool dark);

Lighting draw_lighting(Dice& dice, const Stage& stage, bool dark);

}  // namespace dusknet::scene
