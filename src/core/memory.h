// How much memory there is. Linux grants more than it has and kills the process later, so large needs are checked.
#pragma once
#include <cstddef>

#include "core/error.h"
#include "core/file.h"

namespace dusknet {

// A smaller batch might fit.
struct OutOfMemory : Error {
    using Error::Error;
};

// The machine's memory, or the lowest limit of the process's control groups. `root` stands for "/".
size_t memory_bytes(const Path& root = "/");

// What the process has touched so far.
size_t resident_bytes();

// Throws OutOfMemory if the process could not grow to `total_bytes`.
void require_memory(size_t total_bytes);

}  // namespace dusknet
