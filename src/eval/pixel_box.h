// Boxes in pixels and in double, as the benchmarks' own programs hold them.
#pragma once
#include <algorithm>

#include "dataset/labels.h"

namespace dusknet {

inline double area(const PixelBox& box) { return (box.right - box.left) * (box.bottom - box.top); }

inline double intersection(const PixelBox& a, const PixelBox& b) {
    return std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0) *
           std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0);
}

inline double iou(const PixelBox& a, const PixelBox& b) {
    const double shared = intersection(a, b);
    return shared / (area(a) + area(b) - shared);
}

// Clipped to the image, as the benchmarks' labels are.
inline PixelBox in_pixels(Box box, int width, int height) {
    const auto scaled = [](float fraction, double size) { return smaller(larger(fraction, 0), 1) * size; };
    return {scaled(box.left(), width), scaled(box.top(), height), scaled(box.right(), width),
            scaled(box.bottom(), height)};
}

}  // namespace dusknet
