#pragma once
#include <span>

#include "math/pixels/stroke.h"

namespace dusknet::cpu {

// How the strokes' colour maps differ from RGB with no gaps. Only plain detection may use it: no tint, three channels,
// and a map of at least 2x2.
struct ColourLayout {
    int gap = 0;            // pixels after each row
    bool reversed = false;  // blue comes first
};

// The targets are fp32, and no two strokes overlap.
void paint(std::span<const pixels::Stroke> strokes, ColourLayout layout = {});

}  // namespace dusknet::cpu
