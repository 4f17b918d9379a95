#pragma once
#include "cuda/runtime/queue.h"

namespace dusknet::cuda {

// As in cuda/backend.h. It is how rank_tiles is checked on a real card.
std::string sweep_tiles(const Resources& resources, const std::vector<Step>& steps, int runs);

}  // namespace dusknet::cuda
