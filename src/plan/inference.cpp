#include "plan/inference.h"

#include "core/notice.h"

namespace dusknet {

Inference::Inference(const Graph& graph, ParameterStore& parameters, const PlanOptions& options)
    : graph_(graph),
      parameters_(parameters),
      options_(options),
      executor_(std::make_unique<Executor>(make_plan(graph, options), parameters)) {}

bool Inference::widen_after_overflow() {
    if (options_.type != Type::f16 || !executor_->program().overflowed()) return false;
    notice("This model's values exceed fp16's range, so it runs in fp32.");
    options_.type = Type::f32;
    executor_.reset();  // first, so that both never hold memory at once
    executor_ = std::make_unique<Executor>(make_plan(graph_, options_), parameters_);
    return true;
}

std::vector<NetworkInput> network_inputs(const Graph& graph, const Plan& plan) {
    std::vector<NetworkInput> inputs;
    for (const InputSpec& spec : graph.input_specs()) inputs.push_back({spec, plan.inputs[inputs.size()]});
    return inputs;
}

}  // namespace dusknet
