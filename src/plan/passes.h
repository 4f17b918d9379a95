#pragma once
#include "plan/plan.h"

namespace dusknet {

// Runs the passes that the options name, in the order of `Fusion`.
void run_passes(Plan& plan, const PlanOptions& options);

}  // namespace dusknet
