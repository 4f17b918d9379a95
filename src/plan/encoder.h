#pragma once
#include <span>
#include <vector>

#include "core/view.h"
#include "graph/input.h"
#include "math/box.h"
#include "plan/frame.h"

namespace dusknet {

enum class Fit : uint8_t { stretch, letterbox };

// One of a plan's inputs, bound to device memory.
struct NetworkInput {
    InputSpec spec;
    View view;
};

// Turns frames into a plan's inputs, on the back end's device.
class Encoder {
public:
    virtual ~Encoder() = default;

    // Fills, encodes and resizes frame i into image i of each input, and says how to take its boxes back.
    // There may be fewer frames than the batch holds.
    virtual std::vector<BoxMapping> encode(std::span<const Frame* const> frames, Fit fit) = 0;
};

}  // namespace dusknet
