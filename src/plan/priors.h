#pragma once
#include <vector>

#include "plan/steps.h"

namespace dusknet {

// One image's priors in the order that the loss numbers them: by map, row, column and slot.
std::vector<Box> all_priors(const step::SsdLoss& step);

}  // namespace dusknet
