#pragma once
#include "plan/executor.h"

namespace dusknet {

// An inference plan that moves to fp32 if the model turns out not to fit fp16. The graph and the store must outlive it.
class Inference {
public:
    Inference(const Graph& graph, ParameterStore& parameters, const PlanOptions& options);

    Executor& executor() { return *executor_; }

    // Call it after a run. If that overflowed, this replaces the executor, and the caller must run again.
    bool widen_after_overflow();

private:
    const Graph& graph_;
    ParameterStore& parameters_;
    PlanOptions options_;
    std::unique_ptr<Executor> executor_;
};

// The plan's inputs, with what the graph says each is made from.
std::vector<NetworkInput> network_inputs(const Graph& graph, const Plan& plan);

}  // namespace dusknet
