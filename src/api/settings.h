// A caller's "key=value" list, in the form that the program's flags take, so that the same code reads both.
#pragma once
#include <initializer_list>
#include <string_view>
#include <vector>

#include "api/cores.h"
#include "cfg/section.h"

namespace dusknet::api {

// Groups of keys, with spaces between them.
constexpr std::string_view device_keys = "nogpu gpu precision mma_sync threads";
constexpr std::string_view camera_keys =
    "depth_scale depth_format camera baseline calibration disparities gravity camera_height";
constexpr std::string_view list_keys = "classes names train valid difficult second other_classes missing_labels";
constexpr std::string_view detection_keys = "thresh nms letter_box blank";

struct Settings {
    Section keys{"", "settings"};
    Threads threads;
    std::vector<Path> donor_files;  // from_cfg= and from_weights=, in turn; they may repeat

    // A key outside `groups` is an error. `list` may be null.
    Settings(const char* const* list, std::initializer_list<std::string_view> groups);

    // For loading and for long jobs, which keep their threads whatever else runs.
    Threads all_threads() const { return {threads.count}; }
};

}  // namespace dusknet::api
