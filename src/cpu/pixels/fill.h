#pragma once
#include "math/pixels/hha.h"
#include "plan/frame_view.h"

namespace dusknet::cpu {

struct FilledDepth {
    Image<float> nearness;  // signed, as in math/pixels/fill.h
    pixels::Level level;
};

// The network's fill of the frame's depth, guided by its colour if `guided`, with gravity and the floor if `levelled`.
FilledDepth fill_depth(const Frame& frame, bool guided, bool levelled);

// The same, in the memory that `filled` has from the frame before. A guide has three channels, in either order, and a
// whole number of pixels from each row to the next.
void fill_depth(const FrameView& frame, bool guided, bool levelled, FilledDepth& filled);

// The guided fill as metres. Readings keep their values, and voids stay no_reading.
DepthMap network_fill(const Frame& frame);

}  // namespace dusknet::cpu
