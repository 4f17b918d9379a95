// Box shapes against anchors: how well a cfg's fit, and which would fit best.
#pragma once
#include <span>
#include <vector>

#include "math/box.h"

namespace dusknet {

// In pixels of the network's input.
struct Extent {
    float width, height;
};

struct Fitting {
    size_t anchor;
    float overlap;  // the IoU, with both on one centre
};
Fitting best_anchor(Extent box, std::span<const Extent> anchors);

double mean_overlap(std::span<const Extent> boxes, std::span<const Extent> anchors);

// k-means under the distance 1 - IoU, smallest first. There must be at least one box.
std::vector<Extent> cluster_anchors(std::span<const Extent> boxes, int count, uint64_t seed);

}  // namespace dusknet
