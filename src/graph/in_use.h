// What a run takes from a graph, whether a plan or an exported file does the running.
#pragma once
#include "graph/graph.h"

namespace dusknet {

// For each node, whether it is an input or leads to one of the outputs.
inline std::vector<bool> needed_nodes(const Graph& graph, const std::vector<int>& outputs) {
    std::vector<bool> needed(graph.nodes.size());
    for (const auto& roots : {graph.inputs(), outputs})
        for (const int node : roots) needed[node] = true;
    for (size_t i = needed.size(); i-- > 0;)
        if (needed[i])
            for (const int input : graph.nodes[i].inputs) needed[input] = true;
    return needed;
}

// Darknet gives the weights a floor when it prepares a network for inference.
inline Mixing in_inference(Mixing mixing) {
    mixing.least = 1e-3F;
    return mixing;
}

}  // namespace dusknet
