// Lays out one frame's fill and levelling, for either device.
#pragma once
#include <cstddef>

#include "math/pixels/level.h"
#include "plan/frame_view.h"

namespace dusknet::pixels {

struct DepthJob {
    Fill fill;
    Levelling levelling;

    // The colour image guides the fill if `guided`. Without `levelled`, gravity and the floor are not looked for.
    // The metres and the guide point into the frame, and the result and the workspace nowhere yet.
    // Depth that is not plain has to be unpacked, and the metres pointed there.
    DepthJob(const FrameView& frame, bool guided, bool levelled);

    size_t workspace_bytes() const;
    void bind(std::byte* workspace);

private:
    size_t lay_out(std::byte* workspace);
};

}  // namespace dusknet::pixels
