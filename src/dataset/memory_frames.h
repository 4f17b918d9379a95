// From pixels in somebody's memory to the frame that a network reads, as FrameReader does for files.
#pragma once
#include <array>

#include "dataset/cameras.h"
#include "plan/backend.h"
#include "plan/frame_view.h"

namespace dusknet {

struct Capture {
    PixelView colour, depth, disparity, right, image;
    std::optional<Camera> camera;  // these two replace the settings'
    std::optional<float> depth_scale;

    // With the names that errors call them by.
    std::array<std::pair<const PixelView*, const char*>, 5> parts() const {
        return {
            {{&colour, "colour"}, {&depth, "depth"}, {&disparity, "disparity"}, {&right, "right"}, {&image, "image"}}};
    }
};

// Colour and depth stay in the capture's memory. Whatever had to be computed is in `made`.
struct HeldFrame {
    FrameView view;
    Frame made;

    HeldFrame() = default;
    HeldFrame(HeldFrame&&) = default;  // a copy's view would point into the original
};

// For one thread at a time.
class MemoryFrames {
public:
    // The back end matches stereo pairs, and holds any pixels that are on_device.
    MemoryFrames(FrameSettings settings, Backend& backend);

    // Has what `inputs` are made from, and depth whenever the capture allows it.
    HeldFrame hold(const Capture& capture, std::span<const InputSpec> inputs);

    // These give plain copies in host memory.
    ColourImage colour_of(const PixelView& pixels);
    DepthMap metres_of(const PixelView& scaled_depth);
    Raster raster_of(const PixelView& pixels);

    // The capture's depth with its scale, checked as a file's is. It may be made in `room`.
    PixelView scaled_depth(const Capture& capture, DepthMap& room);

    // The pixels themselves, or a copy in host memory that lasts until the next call.
    PixelView on_host(const PixelView& pixels);

    const Cameras& cameras() const { return cameras_; }

private:
    HeldFrame hold(const Capture& capture, std::span<const InputSpec> inputs, const Cameras& cameras);
    void check_scale(const PixelView& depth);

    FrameSettings settings_;
    Backend& backend_;
    std::shared_ptr<StereoMatcher> matcher_;
    Cameras cameras_;
    std::vector<std::byte> downloaded_;
    std::optional<std::pair<PixelType, float>> checked_on_device_;  // a type and scale that gave likely readings
};

}  // namespace dusknet
