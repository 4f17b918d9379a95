// Holds a back end to the reference.
#pragma once
#include "plan/plan.h"
#include "support/cases.h"

namespace dusknet::test {

enum class Job : uint8_t { inference, training };

// The back end's own options for the case, with this storage type.
PlanOptions options_for(const Backend& backend, const Case& row, Job job, Type type);

// Runs the plan a step at a time. The reference gets each step's inputs from the device, so errors do not add up and a
// failure names one kernel. Memory starts as NaN, and a step must leave other channels of its buffers alone.
void check_each_step(Backend& backend, const Case& row, const PlanOptions& options);

// check_each_step for inference and for training. Unfused plans run kernels that fused ones do not.
void check_parity(Backend& backend, const Case& row, Type inference, Type training, Fusions without = {});

struct Results {
    std::vector<float> outputs, gradients;  // of the first pass
    std::vector<float> change;              // of the parameters, running statistics included
    std::vector<float> report;
};

// Runs the whole plan over a shared arena, as the product does.
Results run_whole(Backend& backend, const Case& row, const PlanOptions& options);

}  // namespace dusknet::test
