#include "cli/device.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/shipped_arguments.h"
#include "core/text.h"
#include "cuda/backend.h"

namespace dusknet::cli {

std::vector<Flag> thread_flags() { return {{"threads", "N", "CPU threads (default: all cores)"}}; }

std::vector<Flag> device_flags() {
    return thread_flags() +
           std::vector<Flag>{
               {"nogpu", "", "use the CPU even if there is a GPU"},
               {"i", "GPU", "which GPU to use (default: 0)"},
               {"precision", "TYPE", "fp16, bf16 or fp32 on a GPU (default: fp16, and bf16 in training)"},
               {"mma_sync", "", "on a Hopper GPU, use the kernels that other cards run"},
               seed_flag(),
           };
}

Flag seed_flag() { return {"seed", "N", "seed of all random choices (default: 0)"}; }
Flag without_flag() { return {"without", "PASS,...", "leave out these fusion passes, or all"}; }

Fusions read_passes_left_out(Section& flags) {
    const std::string list = flags.text("without").value_or("");
    if (list == "all") return Fusions::all();
    Fusions passes;
    for (const std::string_view name : split(list, ",")) {
        const auto* found = std::ranges::find(fusion_names, name);
        if (found == fusion_names.end())
            flags.reject("without",
                         fmt::format("there is no pass \"{}\"; they are {}", name, fmt::join(fusion_names, ", ")));
        passes.add(static_cast<Fusion>(found - fusion_names.begin()));
    }
    return passes;
}

void announce(const Backend& device, Section& flags, std::string_view more) {
    fmt::print(stderr, "{}{}\n", device.traits().name, more);
    report_shipped_files();
    if (!device.traits().on_host || flags.flag("nogpu") || !std::filesystem::exists("/proc/driver/nvidia")) return;
    if (const auto obstacle = cuda::unavailable()) fmt::print(stderr, "The graphics card is not used: {}\n", *obstacle);
}

std::unique_ptr<Backend> open_device(Section& flags) {
    auto backend = open_quietly(flags);
    announce(*backend, flags);
    return backend;
}

}  // namespace dusknet::cli
