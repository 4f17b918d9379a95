// A stroke paints one rectangle of one network input from one map of one frame. Resizing, letterboxing, augmenting and
// a mosaic's tiles are all strokes. Depth is warped first and encoded afterwards, at the network's resolution.
#pragma once
#include <cstdint>

#include "core/view.h"
#include "math/pixels/colour.h"
#include "math/pixels/hha.h"
#include "math/pixels/warp.h"

namespace dusknet::pixels {

enum class Signal : uint8_t { colour, image, hha, inverse, linear, disparity };

// Bytes for colour, and otherwise floats. Depth is the fill's signed nearness.
struct Map {
    const void* data = nullptr;
    int width = 0, height = 0, channels = 0;
};

// An ellipse, in fractions of the map, whose readings are lost.
struct Hole {
    Point centre, radius;
    bool is_void = false;  // otherwise the depth stays, as if it had been filled
};

// What a worse sensor would have done.
struct Damage {
    static constexpr int max_holes = 6;

    float noise = 0;  // the standard deviation of nearness
    uint32_t seed = 0;
    int hole_count = 0;
    Hole holes[max_holes];
};

constexpr Triple grey{0.5F, 0.5F, 0.5F};

struct Stroke {
    View target;
    int image = 0, channels = 3;
    Rect area;     // what is painted
    Rect content;  // the part of it that may show the map; the warps count pixels from this corner
    Map map;
    Warp to_map, rays;
    Signal signal = Signal::colour;
    float gain = 1;            // from the map's unit to the input's, for inverse, linear and disparity
    Triple background = grey;  // of colour and images; around depth and disparity lies a void
    float last_row_gain = 1;   // of colour and images
    const Level* level = nullptr;
    Tint tint;
    Damage damage;

    DUSK_HD int64_t pixel(int x, int y) const {
        return (int64_t{image} * target.shape.height + y) * target.shape.width + x;
    }
    DUSK_HD Point ray(int x, int y) const { return rays(x - content.x, y - content.y); }
};

// Where one of the input's pixels falls on the map.
struct Spot {
    Point at;
    int corner;  // the pixel above and to the left, which is on the map even when the spot is not
    float right, down;
    bool inside;
};

DUSK_HD Spot spot_of(const Stroke& stroke, int x, int y) {
    const int width = stroke.map.width, height = stroke.map.height;
    const Point at = stroke.to_map(x - stroke.content.x, y - stroke.content.y);
    const float u = clamped(at.x, 0.0F, width - 1.0F), v = clamped(at.y, 0.0F, height - 1.0F);
    const int column = least(int(u), most(width - 2, 0)), row = least(int(v), most(height - 2, 0));
    const bool inside = stroke.content.holds(x, y) & (fabsf(at.x - u) <= 0.5F) & (fabsf(at.y - v) <= 0.5F);
    return {at, row * width + column, u - column, v - row, inside};
}

// The four pixels around a spot, row by row.
template <class T>
struct Quad {
    T a, b, c, d;
};

template <class Read>
DUSK_HD auto quad_at(const Map& map, int corner, Read read) -> Quad<decltype(read(0))> {
    const int right = map.width > 1 ? 1 : 0, down = map.height > 1 ? map.width : 0;
    return {read(corner), read(corner + right), read(corner + down), read(corner + down + right)};
}

DUSK_HD Quad<uint32_t> colour_quad(const Map& map, int corner) {
    const auto* bytes = static_cast<const uint8_t*>(map.data);
    return quad_at(map, corner, [=](int pixel) { return pack_bytes(bytes + 3 * pixel); });
}

DUSK_HD Quad<float> float_quad(const Map& map, int corner, int channel = 0) {
    const float* values = static_cast<const float*>(map.data) + channel;
    return quad_at(map, corner, [&](int pixel) { return values[pixel * map.channels]; });
}

DUSK_HD float bilinear(Quad<float> quad, const Spot& spot) {
    const float upper = quad.a + (quad.b - quad.a) * spot.right, lower = quad.c + (quad.d - quad.c) * spot.right;
    return upper + (lower - upper) * spot.down;
}

DUSK_HD Triple blend_colour(Quad<uint32_t> quad, const Spot& spot, bool as_grey) {
    const auto read = [&](uint32_t rgb) { return unpack_bytes(as_grey ? grey_bytes(rgb) : rgb); };
    const Triple a = read(quad.a), b = read(quad.b), c = read(quad.c), d = read(quad.d);
    constexpr float unit = 1 / 255.0F;
    return {unit * bilinear({a.r, b.r, c.r, d.r}, spot), unit * bilinear({a.g, b.g, c.g, d.g}, spot),
            unit * bilinear({a.b, b.b, c.b, d.b}, spot)};
}

DUSK_HD Triple blend_image(const Stroke& stroke, const Spot& spot) {
    const auto blend = [&](int channel) {
        return clamped(bilinear(float_quad(stroke.map, spot.corner, channel), spot), 0.0F, 1.0F);
    };
    const float first = blend(0);
    if (stroke.map.channels < 3) return {first, first, first};
    const Triple all{first, blend(1), blend(2)};
    return stroke.channels == 1 ? Triple{luma(all)} : all;
}

DUSK_HD Triple on_background(const Stroke& stroke, Triple colour, const Spot& spot, int y) {
    const float gain = y == stroke.content.y + stroke.content.height - 1 ? stroke.last_row_gain : 1;
    const auto show = [&](float value, float behind) { return spot.inside ? gain * value : behind; };
    return {show(colour.r, stroke.background.r), show(colour.g, stroke.background.g),
            show(colour.b, stroke.background.b)};
}

// Nearness or disparity. Four values of one kind within a tenth of each other are one surface, and blend, which is
// exact on a plane. Otherwise the nearest is taken, so no hole mixes with a reading and no object with its background.
DUSK_HD float blend_surface(Quad<float> quad, const Spot& spot) {
    const auto [a, b, c, d] = quad;
    const float upper = spot.right < 0.5F ? a : b, lower = spot.right < 0.5F ? c : d;
    const float nearest = spot.down < 0.5F ? upper : lower, blended = bilinear(quad, spot);
    const float spread = most(most(a, b), most(c, d)) - least(least(a, b), least(c, d));
    const bool smooth = (spread < 0.1F * fabsf(nearest)) & (blended == blended);
    return !spot.inside ? 0 : smooth ? blended : nearest;
}

// Noise of constant size in nearness, as from a sensor that triangulates. It never moves a value by more than half.
DUSK_HD float with_noise(const Damage& damage, float value, int x, int y) {
    uint32_t bits = damage.seed + uint32_t(x) * 0x9e3779b9U + uint32_t(y) * 0x632be5abU;
    bits = (bits ^ bits >> 16) * 0x7feb352dU;
    bits = (bits ^ bits >> 15) * 0x846ca68bU;
    bits ^= bits >> 16;
    // The sum of four bytes is close to normal, with a mean of 510 and a deviation of 147.8.
    const int sum = int((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24));
    const float noise = damage.noise * float(sum - 510) * (1 / 147.8F);
    return value > 0 ? value + clamped(noise, -value / 2, value / 2) : value;
}

DUSK_HD float with_hole(const Stroke& stroke, const Hole& hole, float value, const Spot& spot) {
    const float x = (spot.at.x * (1.0F / stroke.map.width) - hole.centre.x) * (1 / hole.radius.x);
    const float y = (spot.at.y * (1.0F / stroke.map.height) - hole.centre.y) * (1 / hole.radius.y);
    return x * x + y * y >= 1 ? value : hole.is_void ? 0 : -fabsf(value);
}

// The one-channel encodings. Disparity is never filled, so for it a negative value is a hole.
DUSK_HD float scaled_surface(const Stroke& stroke, float value) {
    const float size = stroke.signal == Signal::disparity ? most(value, 0.0F) : fabsf(value);
    return least(stroke.gain * (stroke.signal == Signal::linear ? 1 / size : size), 1.0F);
}

DUSK_HD Triple encode_hha(const Stroke& stroke, const Level& level, float nearness, Plane plane, int x, int y) {
    const Point ray = stroke.ray(x, y);
    return hha_or_void(nearness, ray, normal_of(plane, stroke.rays, ray), level);
}

}  // namespace dusknet::pixels
