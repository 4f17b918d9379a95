// The choice of device, from the program's flags or the library's settings.
#pragma once
#include <memory>
#include <optional>

#include "cfg/section.h"
#include "plan/backend.h"

namespace dusknet {

void apply_thread_flags(Section& flags);
uint64_t read_seed(Section& flags);

// GPU `gpu` if it is given, and otherwise the device that the flags ask for, GPU `usual_gpu` unless they say.
std::unique_ptr<Backend> open_quietly(Section& flags, std::optional<int> gpu = {}, int usual_gpu = 0);

}  // namespace dusknet
