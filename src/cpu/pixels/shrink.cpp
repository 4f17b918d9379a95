#include "cpu/pixels/shrink.h"

#include "cpu/pixels/vectorised.h"

namespace dusknet::cpu {
namespace {

using namespace pixels;

DUSK_VECTORISED ColourImage sampled_colour(const Stroke stroke) {
    ColourImage image(stroke.content.width, stroke.content.height, 3);
    for (int y = 0; y < image.height; ++y)
        for (int x = 0; x < image.width; ++x) {
            const Spot spot = spot_of(stroke, x, y);
            const Triple colour = blend_colour(colour_quad(stroke.map, spot.corner), spot, false);
            for (int c = 0; c < 3; ++c) image.at(x, y)[c] = uint8_t(rintf(255 * colour[c]));
        }
    return image;
}

DUSK_VECTORISED Image<float> sampled_floats(const Stroke stroke) {
    Image<float> image(stroke.content.width, stroke.content.height, stroke.map.channels);
    for (int y = 0; y < image.height; ++y)
        for (int x = 0; x < image.width; ++x) {
            const Spot spot = spot_of(stroke, x, y);
            for (int c = 0; c < image.channels; ++c) {
                const Quad<float> quad = float_quad(stroke.map, spot.corner, c);
                image.at(x, y)[c] =
                    stroke.signal == Signal::image ? bilinear(quad, spot) : stroke.gain * blend_surface(quad, spot);
            }
        }
    return image;
}

}  // namespace

PreparedFrame shrunk(const PreparedFrame& frame, Frame::Size size) {
    const Warp to_frame = corners_aligned(size, frame.size);
    const auto stroke = [&](Source source, Signal signal) {
        const Map map = map_of(frame, source);
        return Stroke{.content = {0, 0, size.width, size.height},
                      .map = map,
                      .to_map = to_frame.then(frame_to_map(frame.size, map)),
                      .signal = signal,
                      .gain = source == Source::disparity ? float(size.width) / float(map.width) : 1};
    };
    const Camera camera = frame.camera;
    const float x = 1 / to_frame.xx, y = 1 / to_frame.yy;
    PreparedFrame small{.size = size,
                        .aspect = frame.aspect,
                        .camera = {camera.fx * x, camera.fy * y, camera.cx * x, camera.cy * y},
                        .level = frame.level};
    if (!frame.colour.empty()) small.colour = sampled_colour(stroke(Source::colour, Signal::colour));
    if (!frame.depth.empty()) small.depth = sampled_floats(stroke(Source::depth, Signal::inverse));
    if (!frame.disparity.empty()) small.disparity = sampled_floats(stroke(Source::disparity, Signal::disparity));
    if (!frame.image.empty()) small.image = sampled_floats(stroke(Source::image, Signal::image));
    return small;
}

}  // namespace dusknet::cpu
