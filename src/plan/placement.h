#pragma once
#include "plan/lanes.h"

namespace dusknet {

// Gives each buffer in use its offset. Two share bytes only if all uses of one finish before any use of the other
// starts, however the lanes interleave.
void place_buffers(Plan& plan, const std::vector<Progress>& progress);

}  // namespace dusknet
