// The 16-bit maps that `depth fill` and `depth register` save.
#pragma once
#include "dataset/data_file.h"

namespace dusknet::cli {

// Units a metre for a map made from `input`. It never depends on the readings, so one depth_scale serves a recording.
float output_scale(const Path& input, Second kind, const DepthUnits& units);

// Takes out the readings that 16 bits cannot hold at that scale, and warns of them.
void drop_too_far(DepthMap& depth, float scale);

}  // namespace dusknet::cli
