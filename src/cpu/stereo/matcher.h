#pragma once
#include <memory>

#include "plan/stereo_matcher.h"

namespace dusknet::cpu {

std::unique_ptr<StereoMatcher> make_stereo_matcher();

}  // namespace dusknet::cpu
