#pragma once
#include "cuda/runtime/device.h"

namespace dusknet::cuda {

// Sums through NCCL, on a stream of its own beside the device's.
std::unique_ptr<GradientSum> make_gradient_sum(Device& device, Group& group);

}  // namespace dusknet::cuda
