#include "cli/darknet_flags.h"

#include <algorithm>

namespace dusknet::cli {

std::vector<Flag> with_darknet_flags(std::vector<Flag> flags) {
    // For windows, servers and debugging; for tree models, which are refused; and for Darknet's other commands.
    constexpr std::pair<std::string_view, std::string_view> harmless[] = {{"dont_show", ""},
                                                                          {"show", ""},
                                                                          {"fullscreen", ""},
                                                                          {"dontdraw_bbox", ""},
                                                                          {"mjpeg_port", "N"},
                                                                          {"json_port", "N"},
                                                                          {"benchmark_layers", ""},
                                                                          {"cuda_debug_sync", ""},
                                                                          {"hier", "T"},
                                                                          {"ext_output", ""},
                                                                          {"map", ""},
                                                                          {"clear", ""},
                                                                          {"points", "N"},
                                                                          {"thresh", "T"},
                                                                          {"iou_thresh", "T"},
                                                                          {"gpus", "LIST"},
                                                                          {"i", "GPU"}};
    for (const auto& [name, value] : harmless)
        if (std::ranges::count(flags, name, &Flag::name) == 0)
            flags.push_back({name, value, "does nothing here; accepted for Darknet's scripts"});
    return flags;
}

}  // namespace dusknet::cli
