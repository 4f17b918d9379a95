#pragma once
#include <cstddef>

#include "plan/backend.h"

namespace dusknet::cpu {

// Aligned memory, with a record of the most ever held.
class Heap {
public:
    Memory allocate(size_t bytes);
    size_t peak_bytes() const { return peak_; }

private:
    size_t held_ = 0, peak_ = 0;
    size_t outside_ = 0;  // the rest of the process. What is held may be untouched, so this is the most yet seen
};

}  // namespace dusknet::cpu
