#pragma once
#include "plan/pixels/piece.h"

namespace dusknet::cpu {

// Samples each of the frame's maps as detection would for an input of this size, without encoding it.
pixels::PreparedFrame shrunk(const pixels::PreparedFrame& frame, Frame::Size size);

}  // namespace dusknet::cpu
