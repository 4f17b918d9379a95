#include "core/memory.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace dusknet {
namespace {

// What other processes leave free, counting the file cache and swap.
size_t free_bytes() {
    std::ifstream figures("/proc/meminfo");
    size_t total = 0, kib = 0;
    for (std::string name, unit; figures >> name >> kib && std::getline(figures, unit);)
        if (name == "MemAvailable:" || name == "SwapFree:") total += kib << 10;
    return total > 0 ? total : memory_bytes();
}

}  // namespace

// A line is ID:CONTROLLERS:PATH, with no controllers in version 2. The limit of a group's parents binds it too.
size_t memory_bytes(const Path& root) {
    size_t bytes = size_t(sysconf(_SC_PHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE));
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string id, controller, path;
         std::getline(groups, id, ':') && std::getline(groups, controller, ':') && std::getline(groups, path);) {
        Path folder = root / "sys/fs/cgroup" / controller;
        for (const Path& part : Path("." + path)) {
            folder /= part;
            std::ifstream file(folder / (controller.empty() ? "memory.max" : "memory.limit_in_bytes"));
            if (size_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
        }
    }
    return bytes;
}

size_t resident_bytes() {
    size_t mapped = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident;
    return resident * size_t(sysconf(_SC_PAGESIZE));
}

void require_memory(size_t total_bytes) {
    const size_t available = std::min(memory_bytes(), resident_bytes() + free_bytes());
    if (total_bytes > available)
        throw OutOfMemory(
            fmt::format("out of memory: this network needs at least {} MiB, and the machine has {} MiB to give",
                        total_bytes >> 20, available >> 20));
}

}  // namespace dusknet
