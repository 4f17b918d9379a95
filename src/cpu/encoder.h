#pragma once
#include <memory>

#include "plan/encoder.h"

namespace dusknet::pixels {
struct PreparedFrame;
}

namespace dusknet::cpu {

std::unique_ptr<Encoder> make_encoder(std::vector<NetworkInput> inputs);

// Fills and levels the frame's depth, and lets go of what the inputs do not read.
pixels::PreparedFrame prepare(Frame frame, std::span<const NetworkInput> inputs);

}  // namespace dusknet::cpu
