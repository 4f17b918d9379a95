// What the transfer tests share: networks saved in a folder, and their outputs.
#pragma once
#include "graph/model.h"
#include "support/harness.h"

namespace dusknet::test {

struct Network {
    Model model;
    Weights weights;

    // One layer's parameters, end to end.
    std::vector<float> layer(int index) const;
    std::vector<float> layer(std::string_view name) const;
    // All outputs on the CPU, end to end. An input's values depend only on its source, and for depth on the seed.
    std::vector<float> outputs(uint64_t depth_seed = 1) const;
};

// Writes NAME.cfg, and NAME.weights at random.
Network save_network(const Scratch& folder, const std::string& name, const Model& model, uint64_t seed = 1);
Network save_network(const Scratch& folder, const std::string& name, const std::string& compact, uint64_t seed = 1);
Network load_network(const Path& cfg, const Path& weights);

}  // namespace dusknet::test
