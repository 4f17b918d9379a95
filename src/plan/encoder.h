#pragma once
#include <span>
#include <vector>

#include "core/view.h"
#include "graph/input.h"
#include "math/box.h"
#include "plan/frame.h"

namespace dusknet {

namespace pixels {
struct Piece;
}

enum class Fit : uint8_t { stretch, letterbox, crop };  // crop covers the input, and keeps the centre

// One of a plan's inputs, bound to device memory. All of them have one batch, width and height.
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

    // For training: augments and encodes the pieces, which tile the images of `inputs`. These need not be the inputs
    // that the encoder was made for. The pieces' frames are free again on return.
    virtual void compose(const std::vector<pixels::Piece>& pieces, std::span<const NetworkInput> inputs) = 0;
};

}  // namespace dusknet
