#include "plan/frame_view.h"

namespace dusknet {

std::vector<FrameView> views_of(std::span<const Frame* const> frames) {
    std::vector<FrameView> views;
    views.reserve(frames.size());
    for (const Frame* frame : frames) views.emplace_back(*frame);
    return views;
}

}  // namespace dusknet
