#pragma once
#include <span>

#include "math/pixels/stroke.h"

namespace dusknet::cpu {

// The targets are fp32, and no two strokes overlap.
void paint(std::span<const pixels::Stroke> strokes);

}  // namespace dusknet::cpu
