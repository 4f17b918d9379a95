// Where each layer's first weights came from, for the user.
#pragma once
#include <map>
#include <string>

#include "graph/graph.h"

namespace dusknet {

struct Provenance {
    std::string source;  // a file or a tensor; empty for random weights
    int layer = -1;      // in that file
    std::string remark;
};

// By layer. One that is absent has random weights.
using Account = std::map<int, Provenance>;

// A line for each of the first `layers` that has weights. Unnamed neighbours with the same story share one.
std::string describe(const Account& account, const Graph& graph, int layers);

}  // namespace dusknet
