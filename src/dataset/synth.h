// Made-up scenes of people-like figures in a room, for trying the whole pipeline without a camera.
#pragma once
#include <vector>

#include "core/file.h"
#include "core/random.h"
#include "math/box.h"
#include "plan/frame.h"

namespace dusknet {

struct Scene {
    Frame frame;
    std::vector<Label> labels;  // the visible part of each figure
};

Scene render_scene(Random random, bool dark, int width);

struct SynthOptions {
    int count = 200;  // the last fifth validate, and the rest train
    uint64_t seed = 0;
    float dark_share = 0.3F;
    int width = 320;  // the height is three quarters of it
};

// Writes rgb/, depth/ (millimetres), labels/, the two lists, the names and synth.data.
void write_synthetic_set(const Path& folder, const SynthOptions& options);

}  // namespace dusknet
