// What follows a network's raw outputs, as math/decode.h and Model::probabilities do it.
#pragma once
#include "graph/graph.h"
#include "io/onnx/writer.h"

namespace dusknet::onnx {

// The outputs "boxes" and "scores", with a row for each prediction, by head, row, column and slot.
void write_boxes(Writer& to, const Graph& graph, const std::vector<int>& heads, const std::vector<Tensor>& logits);

// The output "probabilities".
void write_probabilities(Writer& to, const Softmax& rule, const Tensor& logits);

}  // namespace dusknet::onnx
