// Hides one stream from the network, to show what the other does alone.
#pragma once
#include <cstdint>

#include "plan/frame_view.h"

namespace dusknet {

enum class Blank : uint8_t { none, colour, depth };

// encode_views() with the colour black, or with no reading in depth and disparity.
// A thermal image goes with the stream that it replaces.
std::vector<BoxMapping> encode_blanked(ViewEncoder& encoder, std::span<const FrameView> frames, Fit fit, Blank blank);

}  // namespace dusknet
