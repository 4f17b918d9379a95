#pragma once
#include <memory>

#include "cuda/runtime/device.h"
#include "plan/encoder.h"

namespace dusknet::cuda {

// Raw frames go up in one copy, and nothing comes back or is waited for.
std::unique_ptr<Encoder> make_encoder(Device& device, std::vector<NetworkInput> inputs);

}  // namespace dusknet::cuda
