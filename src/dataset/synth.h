// Data sets of rendered scenes: as files, or drawn as training asks for them.
#pragma once
#include <span>
#include <string>

#include "dataset/data_set.h"
#include "scene/scene.h"

namespace dusknet {

struct SynthOptions {
    int count = 200;  // the last fifth validate, and the rest train
    uint64_t seed = 0;
    SceneOptions scenes;
};

// Writes rgb/, depth/ (millimetres), labels/, calibration/, the two lists, the names and synth.data.
void write_synthetic_set(Renderer& renderer, const Path& folder, const SynthOptions& options);

// What a .data file gives in a list's place.
constexpr std::string_view rendered_list = "@synth";

// Its samples are a fixed few hundred, for measuring. Training draws others.
DataSet open_rendered_set(const Path& data_file, std::span<const std::string> names);

// A scene of about that many pixels, in any of the shapes and with any of the settings that users' frames come in.
Scene training_scene(Renderer& renderer, Random random, int64_t pixels, int class_id);

}  // namespace dusknet
