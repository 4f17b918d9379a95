// The flags that choose where and how a command computes.
#pragma once
#include <memory>
#include <optional>

#include "cli/command.h"
#include "plan/backend.h"

namespace dusknet::cli {

std::vector<Flag> thread_flags();  // -threads alone
std::vector<Flag> device_flags();  // thread_flags() among them
Flag seed_flag();
Flag without_flag();

void apply_thread_flags(Section& flags);
uint64_t read_seed(Section& flags);
Fusions read_passes_left_out(Section& flags);

// GPU `gpu` if it is given, and otherwise the device that the flags ask for, GPU `usual_gpu` unless they say.
std::unique_ptr<Backend> open_quietly(Section& flags, std::optional<int> gpu = {}, int usual_gpu = 0);

// Names it on standard error and, if it is the CPU although a driver is installed, says what keeps the GPU out.
void announce(const Backend& device, Section& flags, std::string_view more = "");

// Opens the device and names it on standard error, where a command prints nothing before it.
std::unique_ptr<Backend> open_device(Section& flags);

}  // namespace dusknet::cli
