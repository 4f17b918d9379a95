#pragma once
#include <memory>

#include "plan/stereo_matcher.h"

namespace dusknet::cuda {

std::unique_ptr<StereoMatcher> make_stereo_matcher(int device_index);

}  // namespace dusknet::cuda
