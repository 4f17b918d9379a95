// A graph's ops, as they run in inference, in ONNX's operators.
#pragma once
#include "graph/graph.h"
#include "io/onnx/writer.h"

namespace dusknet::onnx {

inline Integers planar(Shape shape) { return {shape.channels, shape.height, shape.width}; }

// Writes what the `wanted` nodes need, and returns their NCHW values. `inputs` has a name for each of the graph's.
std::vector<Tensor> write_network(Writer& to, const Graph& graph, const Weights& weights,
                                  const std::vector<std::string>& inputs, const std::vector<int>& wanted);

}  // namespace dusknet::onnx
