// Boxes by objectness alone, as Darknet's `detector recall` counts them.
#pragma once
#include "graph/graph.h"
#include "plan/executor.h"

namespace dusknet {

// Like BoxFinder::find(), for the executor's last run, with all classes as class 0.
std::vector<std::vector<Detection>> find_proposals(const Graph& graph, Executor& executor,
                                                   std::span<const BoxMapping> mappings, float threshold, float nms);

}  // namespace dusknet
