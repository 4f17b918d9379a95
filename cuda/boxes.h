#pragma once
#include "cuda/runtime/device.h"

namespace dusknet::cuda {

std::unique_ptr<BoxFinder> make_box_finder(Device& device, const std::vector<HeadOutput>& heads);

}  // namespace dusknet::cuda
