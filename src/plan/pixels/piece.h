// What both encoders are told to paint, and how that becomes strokes.
#pragma once
#include <optional>
#include <span>

#include "math/pixels/stroke.h"
#include "plan/frame_view.h"

namespace dusknet::pixels {

// A frame with the work that no augmentation changes already done. It holds only what the network reads.
struct PreparedFrame {
    Frame::Size size{};
    float aspect = 1;  // the file's width over its height, which shrinking may not keep in `size`
    Camera camera;
    ColourImage colour;
    Image<float> depth;  // the fill's signed nearness
    Image<float> disparity, image;
    Level level;

    size_t bytes() const;
};

// Where a frame lies in one of the batch's images.
struct Placement {
    int image = 0;
    Rect area, content;  // as in Stroke
    Frame::Size frame{};
    Camera camera;
    Warp to_frame;  // from pixels of the content
    float last_row_gain = 1;
};

struct Variation {
    Tint tint;
    Damage damage;
    float widening = 1;    // how many times wider than in detection things appear, and so their disparity
    Triple canvas = grey;  // the colour around the frame
    std::optional<Source> dropped;
};

struct Piece {
    const PreparedFrame* frame = nullptr;
    Placement placement;
    Variation variation;
};

// The rig's camera, or one with a 60 degree horizontal view.
Camera camera_of(const FrameView& frame);

bool reads(std::span<const NetworkInput> inputs, Source source);
bool reads_hha(std::span<const NetworkInput> inputs);

// Fails if the frame lacks something that an input is made from.
void require_sources(const FrameView& frame, std::span<const NetworkInput> inputs);

// From the pixels of one image to those of another, with the corner pixels' centres aligned as Darknet does.
Warp corners_aligned(Frame::Size from, Frame::Size to);

// A map may be coarser or finer than its frame.
Warp frame_to_map(Frame::Size frame, const Map& map);

// Darknet's resize or letterbox, and the way back for the boxes.
Placement fit_frame(const FrameView& frame, int image, Shape input, Fit fit);
BoxMapping box_mapping(const Placement& fitted);

template <class T>
Map map_of(const Image<T>& image) {
    return {image.pixels.data(), image.width, image.height, image.channels};
}

inline Map map_of(const PixelView& plain) { return {plain.data, plain.width, plain.height, plain.channels}; }

// In host memory.
inline Map map_of(const PreparedFrame& frame, Source source) {
    if (source == Source::colour) return map_of(frame.colour);
    return map_of(source == Source::depth ? frame.depth : source == Source::disparity ? frame.disparity : frame.image);
}

size_t bytes_of(const Map& map, Source source);

// `map` and `level` are in the memory of the device that will paint.
Stroke make_stroke(const NetworkInput& input, const Map& map, const Level* level, const Placement& placement,
                   const Variation& variation = {});

}  // namespace dusknet::pixels
