#pragma once
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>

#include "core/host_device.h"

namespace dusknet::cpu {

// An uninitialised single-channel image with a margin at each side, whose rows start on a cache line.
template <class T>
class Plane {
public:
    Plane(int width, int height, int margin = 0)
        : width_(width),
          margin_(margin),
          first_(round_up(margin, 64)),
          pitch_(round_up(first_ + width + margin, 64) | 64),  // odd in cache lines, so a column spreads over the sets
          values_(hwy::AllocateAligned<T>(pitch_ * height)) {
        if (!values_) throw std::bad_alloc();
    }

    ptrdiff_t pitch() const { return pitch_; }
    T* row(int y) const { return values_.get() + y * pitch_ + first_; }

    // Repeats the ends of a row's first `used` values over the rest of it and its margins.
    void extend(int y, int used) const {
        T* values = row(y);
        std::fill(values - margin_, values, values[0]);
        std::fill(values + used, values + width_ + margin_, values[used - 1]);
    }

private:
    int width_, margin_, first_;
    ptrdiff_t pitch_;
    hwy::AlignedFreeUniquePtr<T[]> values_;
};

}  // namespace dusknet::cpu
