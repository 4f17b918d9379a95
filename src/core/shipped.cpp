#include "core/shipped.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>

namespace dusknet {
namespace {

namespace fs = std::filesystem;

// The program or the shared library that holds this function. Lines are "START-END ... PATH", in rising order.
Path own_file() {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        uintptr_t end = 0;
        std::from_chars(line.data() + line.find('-') + 1, line.data() + line.size(), end, 16);
        if (end > reinterpret_cast<uintptr_t>(&own_file)) return line.substr(std::min(line.find('/'), line.size()));
    }
    return {};
}

}  // namespace

Path shipped_home() {
    if (const char* home = std::getenv("DUSKNET_HOME"); home != nullptr && *home != 0) return home;
    std::error_code absent;
    const Path beside = own_file().parent_path();
    return fs::exists(beside / "data/coco.data", absent) ? beside : beside.parent_path() / "share/dusknet";
}

std::optional<Path> shipped_file(const Path& name) {
    const Path tidy = name.lexically_normal();
    if (std::ranges::count(shipped_folders, tidy.parent_path().string()) == 0) return {};
    Path path = shipped_home() / tidy;
    if (std::error_code absent; !fs::is_regular_file(path, absent)) return {};
    return path;
}

}  // namespace dusknet
