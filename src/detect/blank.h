// Hides one stream from the network, to show what the other does alone.
#pragma once
#include <cstdint>

#include "plan/encoder.h"

namespace dusknet {

enum class Blank : uint8_t { none, colour, depth };

// Encoder::encode with the colour black, or with no reading in depth and disparity.
// A thermal image goes with the stream that it replaces.
std::vector<BoxMapping> encode_blanked(Encoder& encoder, std::span<const Frame* const> frames, Fit fit, Blank blank);

}  // namespace dusknet
