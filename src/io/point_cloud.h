#pragma once
#include "core/file.h"
#include "plan/frame.h"

namespace dusknet {

// One point for each reading of the frame's depth, in metres (right, down, forward), as binary PLY. Points have colour
// if the frame has. The frame needs a camera. Returns the number of points.
size_t write_point_cloud(const Path& path, const Frame& frame);

}  // namespace dusknet
