#pragma once
#include "plan/backend.h"

namespace dusknet::cpu {

// The best of a few runs on all threads: products that stay in the first-level cache, and a copy far larger than the
// last. The copy's bytes count twice, as read and as written.
Ceilings measure_ceilings();

double milliseconds_of(const std::function<void()>& work);

}  // namespace dusknet::cpu
