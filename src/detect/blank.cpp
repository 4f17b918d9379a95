#include "detect/blank.h"

#include <algorithm>

namespace dusknet {
namespace {

Frame blanked(Frame frame, Blank blank) {
    if (blank == Blank::colour) std::ranges::fill(frame.colour.pixels, 0);
    if (blank == Blank::depth)
        for (Image<float>* map : {&frame.depth, &frame.disparity}) std::ranges::fill(map->pixels, no_reading);
    if (blank == (frame.colour.empty() ? Blank::colour : Blank::depth)) std::ranges::fill(frame.image.pixels, 0);
    return frame;
}

}  // namespace

std::vector<BoxMapping> encode_blanked(Encoder& encoder, std::span<const Frame* const> frames, Fit fit, Blank blank) {
    if (blank == Blank::none) return encoder.encode(frames, fit);
    std::vector<Frame> copies(frames.size());
    std::vector<const Frame*> pointers(frames.size());
    for (size_t i = 0; i < frames.size(); ++i) pointers[i] = &(copies[i] = blanked(*frames[i], blank));
    return encoder.encode(pointers, fit);
}

}  // namespace dusknet
