// Turns ops into unfused steps. Every result gets a buffer of its own; later passes merge steps and buffers.
#pragma once
#include "plan/plan.h"

namespace dusknet {

// What the forward pass made of one node.
struct Lowered {
    View value;  // absent if no output depends on the node
    View saved;  // for the backward pass: a pooling's winners or a gate's hidden layer
    Norm norm;
};

struct Lowering {
    Lowering(const Graph& graph, const PlanOptions& options);

    const Graph& graph;
    const PlanOptions& options;
    Plan plan;
    std::vector<Lowered> nodes;
    int layer = -1;  // that emitted steps belong to

    void emit(Work work) { plan.steps.push_back({std::move(work), layer}); }

    View map(Shape shape, Type type, Storage storage = Storage::scratch);  // at the plan's batch size
    View like(const View& other) { return map(other.shape, other.type); }
    View floats(int count, Storage storage = Storage::scratch);
    View slice(const View& x, int first, int channels);  // copied if it would start off the alignment
    View concat(const std::vector<View>& parts);

    // A parameter's place in a flat array; absent for no_parameter.
    View parameter(int index, Storage array = Storage::parameters) const;
    View gradient(int index) const;  // absent unless the parameter learns
    bool learns(int index) const;
    bool drops_out(const Node& node) const;
    bool uses_batch_statistics(const Node& node) const;  // of a BatchNorm
};

void lower_forward(Lowering& lowering);
void lower_backward(Lowering& lowering);  // and the update

}  // namespace dusknet
