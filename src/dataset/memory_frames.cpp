#include "dataset/memory_frames.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "cpu/pixels/unpack.h"
#include "io/image_file.h"
#include "io/raster.h"

namespace dusknet {
namespace {

bool reads(std::span<const InputSpec> inputs, Source source) {
    return std::ranges::count(inputs, source, &InputSpec::source) > 0;
}

template <class T>
Image<T> channel_of(const PixelView& pixels) {
    Image<T> image(pixels.width, pixels.height, 1);
    for (int y = 0; y < image.height; ++y) std::memcpy(image.at(0, y), pixels.row<T>(y), pixels.row_bytes());
    return image;
}

// An even grid of the depth's stored values, as floats.
Raster sample_of(const PixelView& depth) {
    constexpr int side = 8;
    Image<float> sample(side, side, 1);
    for (int j = 0; j < side; ++j)
        for (int i = 0; i < side; ++i)
            *sample.at(i, j) = depth.scale * metres_at(depth, (2 * i + 1) * depth.width / (2 * side),
                                                       (2 * j + 1) * depth.height / (2 * side));
    return {std::move(sample), 1, false};
}

// The names that stand where errors would give files.
SampleFiles names_of(const Capture& capture) {
    SampleFiles names;
    for (const auto& [pixels, name] : capture.parts())
        if (!pixels->empty() && names.second.empty()) (names.first.empty() ? names.first : names.second) = name;
    return names;
}

void require_parts(const Capture& capture, std::span<const InputSpec> inputs) {
    const int ranges = int(!capture.depth.empty()) + int(!capture.disparity.empty()) + int(!capture.right.empty());
    if (capture.colour.empty() && (reads(inputs, Source::colour) || !capture.right.empty()))
        fail("colour: is missing, and {}", capture.right.empty() ? "is needed" : "right needs it as the left image");
    if (ranges > 1) fail("depth, disparity and right: give only one of them");
    if (ranges == 0 && reads(inputs, Source::depth))
        fail("depth: is missing, and is needed; disparity or right would do too, with the stereo rig");
    if (ranges == 0 && reads(inputs, Source::disparity))
        fail("right: is missing, and the network reads disparity; give right, disparity or depth");
    if (capture.image.empty() && reads(inputs, Source::image))
        fail("image: is missing, and the network has an input with source=image");
}

}  // namespace

MemoryFrames::MemoryFrames(FrameSettings settings, Backend& backend)
    : settings_(std::move(settings)),
      backend_(backend),
      matcher_(backend.make_stereo_matcher()),
      cameras_(settings_, matcher_) {}

PixelView MemoryFrames::on_host(const PixelView& pixels) {
    if (!pixels.on_device) return pixels;
    downloaded_.resize(std::max(downloaded_.size(), pixels.extent()));
    backend_.download(downloaded_.data(), pixels.lowest(), pixels.extent());
    return pixels.moved_to(downloaded_.data(), false);
}

ColourImage MemoryFrames::colour_of(const PixelView& pixels) {
    ColourImage colour;
    cpu::unpack_colour(on_host(pixels), colour);
    return colour;
}

DepthMap MemoryFrames::metres_of(const PixelView& scaled_depth) {
    DepthMap metres;
    cpu::unpack_depth(on_host(scaled_depth), metres);
    return metres;
}

Raster MemoryFrames::raster_of(const PixelView& pixels) {
    if (pixels.channels > 1) return {colour_of(pixels)};
    if (pixels.type == PixelType::u8) return {channel_of<uint8_t>(on_host(pixels))};
    if (pixels.type == PixelType::u16) return {channel_of<uint16_t>(on_host(pixels)), UINT16_MAX};
    return {channel_of<float>(on_host(pixels)), 1, false};
}

// A few readings clear nearly every frame, and only all of them can condemn one. Depth on the GPU is looked at until
// a frame has passed, since each look is a download.
void MemoryFrames::check_scale(const PixelView& depth) {
    const std::pair form(depth.type, depth.scale);
    if (depth.on_device && checked_on_device_ == form) return;
    const PixelView seen = on_host(depth);
    try {
        const DepthMap sample = to_depth(sample_of(seen), {depth.scale}, {});
        if (depth.on_device && std::ranges::max(sample.pixels) > 0) checked_on_device_ = form;
    } catch (const Error&) {
        to_depth(raster_of(seen), {depth.scale}, "depth");
    }
}

PixelView MemoryFrames::scaled_depth(const Capture& capture, DepthMap& room) {
    PixelView depth = capture.depth;
    DepthUnits units = settings_.depth_units;
    if (capture.depth_scale) units.scale = capture.depth_scale;
    if (units.format != DepthFormat::plain) return view_of(room = to_depth(raster_of(depth), units, "depth"));
    if (!units.scale && depth.type == PixelType::u16)
        fail(
            "depth: holds whole numbers, so depth_scale must say how many make a metre: 1000 for millimetres "
            "(RealSense, Kinect, ZED) or 5000 for TUM RGB-D");
    depth.scale = units.scale.value_or(1);
    check_scale(depth);
    return depth;
}

HeldFrame MemoryFrames::hold(const Capture& capture, std::span<const InputSpec> inputs) {
    if (!capture.camera) return hold(capture, inputs, cameras_);
    FrameSettings own = settings_;
    own.rig.camera = capture.camera;
    return hold(capture, inputs, Cameras(std::move(own), matcher_));
}

HeldFrame MemoryFrames::hold(const Capture& capture, std::span<const InputSpec> inputs, const Cameras& cameras) {
    require_parts(capture, inputs);
    const SampleFiles names = names_of(capture);
    HeldFrame held;
    auto& [view, made] = held;
    if (reads(inputs, Source::image)) made.image = to_intensities(raster_of(capture.image), "image");
    if (!capture.disparity.empty()) made.disparity = to_disparity(raster_of(capture.disparity), "disparity");
    if (!capture.right.empty())
        made.disparity = cameras.match(colour_of(capture.colour), colour_of(capture.right), names);
    view = made;
    view.colour = capture.colour;
    if (!capture.depth.empty()) view.depth = scaled_depth(capture, made.depth);

    const ImageFile first{names.first, view.size().width, view.size().height};
    const auto [rig, registers] = cameras.alignment_of(view, names);
    view.rig = made.rig = rig;
    if (registers)
        view.depth = view_of(made.depth = cameras.register_depth(metres_of(view.depth), names.second, first));
    check_same_view(view, names);

    if (!view.depth.empty() && reads(inputs, Source::disparity)) {
        made.depth = metres_of(view.depth);
        if (!cameras.convert(made, first))
            fail("depth: the network reads disparity, and making that needs camera= and baseline=, or calibration=");
    } else if (!view.disparity.empty() && !cameras.convert(made, first) && reads(inputs, Source::depth)) {
        fail("{}: turning disparity into depth needs camera= and baseline=, or a stereo calibration=",
             capture.right.empty() ? "disparity" : "right");
    }
    if (!made.depth.empty()) view.depth = view_of(made.depth);
    view.disparity = view_of(made.disparity);
    return held;
}

}  // namespace dusknet
