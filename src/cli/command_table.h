#pragma once
#include "cli/command.h"

namespace dusknet::cli {

// In alphabetical order.
const std::vector<Command>& all_commands();

}  // namespace dusknet::cli
