// Lets a command line name the shipped files, such as cfg/people.cfg, from any folder.
#pragma once
#include "cli/command.h"

namespace dusknet::cli {

// Points each .data, cfg, weights or names argument that the working directory lacks at the shipped file, if any.
void use_shipped_files(const Command& command, Arguments& arguments);

// Says which those were, once. It is a step of its own, since the device's name comes first on standard error.
void report_shipped_files();

}  // namespace dusknet::cli
