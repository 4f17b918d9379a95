#pragma once
#include "math/pixels/hha.h"
#include "plan/frame.h"

namespace dusknet::cpu {

struct FilledDepth {
    Image<float> nearness;  // signed, as in math/pixels/fill.h
    pixels::Level level;
};

// The network's fill of the frame's depth, guided by its colour if `guided`, with gravity and the floor if `levelled`.
FilledDepth fill_depth(const Frame& frame, bool guided, bool levelled);

}  // namespace dusknet::cpu
