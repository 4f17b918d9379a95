#pragma once
#include <cstdint>

namespace dusknet {

enum class Source : uint8_t { colour, depth, disparity, image };
enum class Encoding : uint8_t { hha, inverse, linear };

// What one of the network's inputs is made from. docs/depth.md has the formulas.
struct InputSpec {
    Source source = Source::colour;
    int channels = 3;                   // 3 for hha; a one-channel signal is repeated to fill more
    Encoding encoding = Encoding::hha;  // of depth
    float min_depth = 0.5F;             // metres; `inverse` is min_depth / depth, at most 1
    float max_depth = 10;               // metres; `linear` is depth / max_depth, at most 1
    float max_disparity = 0.25F;        // the share of the image's width that becomes 1
};

}  // namespace dusknet
