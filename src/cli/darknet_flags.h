#pragma once
#include "cli/command.h"

namespace dusknet::cli {

// Adds those of Darknet's flags that the command lacks and that would not change its results there either.
std::vector<Flag> with_darknet_flags(std::vector<Flag> flags);

}  // namespace dusknet::cli
