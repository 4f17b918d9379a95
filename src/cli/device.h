// The flags that choose where and how a command computes.
#pragma once
#include "api/devices.h"
#include "cli/command.h"

namespace dusknet::cli {

std::vector<Flag> thread_flags();  // -threads alone
std::vector<Flag> device_flags();  // thread_flags() among them
Flag seed_flag();
Flag without_flag();

Fusions read_passes_left_out(Section& flags);

// Names it on standard error and, if it is the CPU although a driver is installed, says what keeps the GPU out.
void announce(const Backend& device, Section& flags, std::string_view more = "");

// Opens the device and names it on standard error, where a command prints nothing before it.
std::unique_ptr<Backend> open_device(Section& flags);

}  // namespace dusknet::cli
