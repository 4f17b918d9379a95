#pragma once
#include <memory>

#include "plan/backend.h"

namespace dusknet::cpu {

// fp32 on thread_count() cores, with the widest vectors that this processor has.
std::unique_ptr<Backend> open();

}  // namespace dusknet::cpu
