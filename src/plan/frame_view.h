// A frame whose pixels stay where their owner keeps them, so that a camera's buffers need no copy.
#pragma once
#include <utility>

#include "math/pixels/pixel_view.h"
#include "plan/encoder.h"

namespace dusknet {

template <class T>
PixelView view_of(const Image<T>& image) {
    if (image.empty()) return {};
    constexpr PixelType type = sizeof(T) == 1 ? PixelType::u8 : sizeof(T) == 2 ? PixelType::u16 : PixelType::f32;
    const int64_t stride = int64_t{sizeof(T)} * image.width * image.channels;
    return {image.pixels.data(), image.width, image.height, image.channels, stride, type};
}

// As in Frame. Colour and depth may have any layout and lie on either device; the others are plain, and on the host.
struct FrameView {
    PixelView colour, depth, disparity, image;
    Rig rig;

    FrameView() = default;
    FrameView(const Frame& frame)
        : colour(view_of(frame.colour)),
          depth(view_of(frame.depth)),
          disparity(view_of(frame.disparity)),
          image(view_of(frame.image)),
          rig(frame.rig) {}

    const PixelView& operator[](Source source) const {
        if (source == Source::colour) return colour;
        return source == Source::depth ? depth : source == Source::disparity ? disparity : image;
    }

    PixelView& operator[](Source source) { return const_cast<PixelView&>(std::as_const(*this)[source]); }

    Frame::Size size() const {
        const PixelView& first = !colour.empty()      ? colour
                                 : !depth.empty()     ? depth
                                 : !disparity.empty() ? disparity
                                                      : image;
        return {first.width, first.height};
    }
};

std::vector<FrameView> views_of(std::span<const Frame* const> frames);

// What every back end's make_encoder() gives.
class ViewEncoder : public Encoder {
public:
    virtual std::vector<BoxMapping> encode_views(std::span<const FrameView> frames, Fit fit) = 0;

    // Call it before anything reads pixels that are on_device. It fails, naming them, unless they are in this back
    // end's memory, and makes the back end wait for the work that their owner has put in `stream` (a cudaStream_t).
    virtual void admit(const PixelView& pixels, void* stream, const char* name) = 0;

    std::vector<BoxMapping> encode(std::span<const Frame* const> frames, Fit fit) final {
        return encode_views(views_of(frames), fit);
    }
};

}  // namespace dusknet
