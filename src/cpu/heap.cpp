#include "cpu/heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "core/memory.h"

namespace dusknet::cpu {

Memory Heap::allocate(size_t bytes) {
    constexpr size_t huge_page = 2 << 20;
    const size_t alignment = bytes >= huge_page ? huge_page : 256;
    bytes = round_up(std::max<size_t>(bytes, 1), alignment);
    if (alignment == huge_page) {
        outside_ = std::max(outside_ + held_, resident_bytes()) - held_;
        require_memory(outside_ + held_ + bytes);
    }
    auto* data = static_cast<std::byte*>(std::aligned_alloc(alignment, bytes));
    if (data == nullptr)
        throw OutOfMemory(
            fmt::format("out of memory: {} MiB more did not fit beside {} MiB", bytes >> 20, held_ >> 20));
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page) madvise(data, bytes, MADV_HUGEPAGE);  // far fewer page faults and TLB misses
#endif
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    return {data, [this, bytes](std::byte* memory) {
                held_ -= bytes;
                std::free(memory);
            }};
}

}  // namespace dusknet::cpu
