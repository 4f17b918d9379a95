#pragma once
#include <vector>

#include "plan/plan.h"

namespace dusknet {

// For each lane, the last of its steps that is sure to have finished, or -1.
using Progress = std::vector<int>;

// Spreads the steps over lanes: streams and heads side by side, and parameter gradients beside the chain of data
// gradients. Returns the progress at each step's start.
std::vector<Progress> assign_lanes(Plan& plan, int lanes);

}  // namespace dusknet
