#include "plan/pixels/piece.h"

#include <algorithm>

#include "core/error.h"

namespace dusknet::pixels {
namespace {

// The largest rectangle of the frame's proportions inside the input, or for a crop the smallest around it.
Rect keep_proportions(Frame::Size frame, Shape input, Fit fit) {
    int width = input.width, height = input.height;
    if ((float(width) / float(frame.width) < float(height) / float(frame.height)) == (fit == Fit::letterbox))
        height = std::max(1, int(int64_t{frame.height} * width / frame.width));
    else
        width = std::max(1, int(int64_t{frame.width} * height / frame.height));
    return {(input.width - width) / 2, (input.height - height) / 2, width, height};
}

Signal signal_of(const InputSpec& spec) {
    if (spec.source == Source::colour) return Signal::colour;
    if (spec.source == Source::image) return Signal::image;
    if (spec.source == Source::disparity) return Signal::disparity;
    if (spec.encoding == Encoding::hha) return Signal::hha;
    return spec.encoding == Encoding::inverse ? Signal::inverse : Signal::linear;
}

}  // namespace

size_t PreparedFrame::bytes() const {
    size_t total = sizeof(*this);
    for (const Source source : {Source::colour, Source::depth, Source::disparity, Source::image})
        total += bytes_of(map_of(*this, source), source);
    return total;
}

size_t bytes_of(const Map& map, Source source) {
    return size_t(map.width) * map.height * map.channels * (source == Source::colour ? 1 : sizeof(float));
}

Camera camera_of(const FrameView& frame) {
    const auto [width, height] = frame.size();
    const float focal_length = float(width) * 0.8660254F;  // half the width over tan 30 degrees
    return frame.rig.camera.value_or(Camera{focal_length, focal_length, float(width - 1) / 2, float(height - 1) / 2});
}

bool reads(std::span<const NetworkInput> inputs, Source source) {
    return std::ranges::any_of(inputs, [&](const NetworkInput& input) { return input.spec.source == source; });
}

bool reads_hha(std::span<const NetworkInput> inputs) {
    return std::ranges::any_of(inputs, [](const NetworkInput& input) { return signal_of(input.spec) == Signal::hha; });
}

void require_sources(const FrameView& frame, std::span<const NetworkInput> inputs) {
    constexpr const char* names[] = {"a colour image", "a depth map", "a disparity map", "a second image"};
    for (const NetworkInput& input : inputs)
        if (const Source source = input.spec.source; frame[source].empty())
            fail("the network reads {}, but the frame has none", names[static_cast<int>(source)]);
}

Warp corners_aligned(Frame::Size from, Frame::Size to) {
    const auto step = [](int few, int many) { return few > 1 ? float(many - 1) / float(few - 1) : 1; };
    return Warp::scale(step(from.width, to.width), step(from.height, to.height));
}

Warp frame_to_map(Frame::Size frame, const Map& map) {
    return Warp::resolution(float(map.width) / float(frame.width), float(map.height) / float(frame.height));
}

Placement fit_frame(const FrameView& frame, int image, Shape input, Fit fit) {
    const Frame::Size size = frame.size();
    const Rect area{0, 0, input.width, input.height},
        content = fit == Fit::stretch ? area : keep_proportions(size, input, fit);
    const Warp to_frame = corners_aligned({content.width, content.height}, size);
    // Darknet leaves the lower tap out of the last row, which goes dark when rounding stops just short of the edge.
    const volatile float last_row = float(content.height - 1) * to_frame.yy;  // rounded, not fused with what follows
    const float last_row_gain = 1 - (last_row - std::floor(last_row));
    return {image, area, content, size, camera_of(frame), to_frame, last_row_gain};
}

BoxMapping box_mapping(const Placement& fitted) {
    const float width = float(fitted.content.width) / float(fitted.area.width);
    const float height = float(fitted.content.height) / float(fitted.area.height);
    return {(1 - width) / 2, (1 - height) / 2, 1 / width, 1 / height};
}

Stroke make_stroke(const NetworkInput& input, const Map& map, const Level* level, const Placement& placement,
                   const Variation& variation) {
    const InputSpec& spec = input.spec;
    Stroke stroke{.target = input.view,
                  .image = placement.image,
                  .channels = spec.channels,
                  .area = placement.area,
                  .content = placement.content,
                  .map = map,
                  .to_map = placement.to_frame.then(frame_to_map(placement.frame, map)),
                  .rays = placement.to_frame.then(rays_of(placement.camera)),
                  .signal = signal_of(spec),
                  .last_row_gain = placement.last_row_gain,
                  .level = level,
                  .tint = variation.tint,
                  .damage = variation.damage};
    if (stroke.signal == Signal::colour) stroke.background = variation.canvas;
    if (stroke.signal == Signal::inverse) stroke.gain = spec.min_depth;
    if (stroke.signal == Signal::linear) stroke.gain = 1 / spec.max_depth;
    if (stroke.signal == Signal::disparity) {
        stroke.gain = variation.widening / (spec.max_disparity * float(map.width));
        stroke.damage.noise *= 0.1F * float(map.width);  // a typical rig's disparity at 1 m
    }
    if (variation.dropped == spec.source) {
        stroke.content = {};
        stroke.background = {};
    }
    return stroke;
}

}  // namespace dusknet::pixels
