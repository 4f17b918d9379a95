#include "detect/blank.h"

#include <algorithm>

namespace dusknet {

std::vector<BoxMapping> encode_blanked(ViewEncoder& encoder, std::span<const FrameView> frames, Fit fit, Blank blank) {
    if (blank == Blank::none) return encoder.encode_views(frames, fit);
    std::vector<FrameView> blanked(frames.begin(), frames.end());
    std::vector<PixelView*> hidden;
    for (FrameView& frame : blanked) {
        if (blank == Blank::colour) hidden.push_back(&frame.colour);
        if (blank == Blank::depth) hidden.insert(hidden.end(), {&frame.depth, &frame.disparity});
        if (blank == (frame.colour.empty() ? Blank::colour : Blank::depth)) hidden.push_back(&frame.image);
    }
    std::erase_if(hidden, [](const PixelView* pixels) { return pixels->empty(); });
    size_t bytes = 0;
    for (const PixelView* pixels : hidden) bytes = std::max(bytes, pixels->extent());
    const std::vector<std::byte> zeros(bytes);  // black, and also no reading
    for (PixelView* pixels : hidden) *pixels = pixels->moved_to(zeros.data(), false);
    return encoder.encode_views(blanked, fit);
}

}  // namespace dusknet
