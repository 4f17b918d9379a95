// Rendered rooms with people in them, as a colour camera and a depth sensor would record them.
#pragma once
#include <vector>

#include "core/random.h"
#include "math/box.h"
#include "plan/frame.h"
#include "scene/options.h"

namespace dusknet {

class Renderer;

struct Scene {
    Frame frame;                // its rig has the camera alone
    std::vector<Label> labels;  // the visible part of each person, as class 0
    Vector3 gravity;
    float camera_height = 0;
};

Scene render_scene(Renderer& renderer, Random random, const SceneOptions& options);

}  // namespace dusknet
