// The cfgs, class names and weights that come with dusknet.
#pragma once
#include <array>
#include <optional>

#include "core/file.h"

namespace dusknet {

constexpr std::array<std::string_view, 3> shipped_folders{"cfg", "data", "weights"};

// The folder that holds those three: DUSKNET_HOME if it is set, the program's own in a checkout, and
// PREFIX/share/dusknet for a program or library in PREFIX/bin or PREFIX/lib.
Path shipped_home();

// The file of a name such as cfg/people.cfg, if there is one.
std::optional<Path> shipped_file(const Path& name);

}  // namespace dusknet
