#include "core/shipped.h"

#include <algorithm>

namespace dusknet {

namespace fs = std::filesystem;

Path shipped_home() {
    std::error_code absent;
    const Path beside = fs::read_symlink("/proc/self/exe", absent).parent_path();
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
