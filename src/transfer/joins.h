// Where a second stream should enter a detector, and how it gets to that map's size.
#pragma once
#include <compare>
#include <vector>

#include "graph/model.h"

namespace dusknet {

// One change of a map's size: to (side + reach) / stride + 1, or with `enlarges`, to side * stride.
struct Resizing {
    bool enlarges = false;
    int stride_x = 1, stride_y = 1, reach = -1;

    auto operator<=>(const Resizing&) const = default;
};

struct Join {
    int layer;                    // the convolution that is to read both streams
    Shape shape;                  // of its input
    std::vector<Resizing> sizes;  // what takes the network's input to that width and height, at any input size
};

// Which convolution of a detection branch.
enum class Entry : uint8_t { first, last };

// One for each detection scale, in the cfg's order.
std::vector<Join> find_joins(const Model& model, Entry which = Entry::first);

}  // namespace dusknet
