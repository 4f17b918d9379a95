#pragma once
#include "plan/backend.h"

namespace dusknet::cpu {

std::unique_ptr<BoxFinder> make_box_finder(std::vector<HeadOutput> heads);

}  // namespace dusknet::cpu
