// What a network's layers hold for one frame.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "detect/detector.h"

namespace dusknet {

// The value of each of these nodes. That of a detection layer or a [softmax] is its input.
std::vector<Image<float>> read_maps(Backend& backend, const Model& model, const Weights& weights, const Frame& frame,
                                    const DetectSettings& settings, std::span<const int> nodes);

// Where gates weigh two streams' channels: an [acw], or its long spelling.
struct GatedJoin {
    int layer, gates;             // `gates` is a node, with one value for each channel
    Shape shape;                  // of what they scale
    Source first, second;         // the [net] input's, and the other stream's
    std::vector<bool> is_second;  // for each channel
};

// A part that both streams feed counts against the part that only one does. If all are mixed, the join is left out.
std::vector<GatedJoin> gated_joins(const Graph& graph);

struct GateShare {
    double first, second;  // the mean gate of each stream's channels

    double of_first() const { return first + second > 0 ? first / (first + second) : 0.5; }
};

GateShare gate_share(const GatedJoin& join, std::span<const float> gates);

}  // namespace dusknet
