#include "io/drawing.h"

#include <algorithm>
#include <cmath>

#include "io/lettering.h"

namespace dusknet {
namespace {

void paint(ColourImage& image, Pixel corner, const Image<uint8_t>& coverage, Rgb colour) {
    for (int y = std::max(corner.y, 0); y < std::min(corner.y + coverage.height, image.height); ++y) {
        for (int x = std::max(corner.x, 0); x < std::min(corner.x + coverage.width, image.width); ++x) {
            const int share = *coverage.at(x - corner.x, y - corner.y);
            for (int c = 0; c < 3; ++c)
                image.at(x, y)[c] = (image.at(x, y)[c] * (255 - share) + colour[c] * share) / 255;
        }
    }
}

// Light enough for black text. Steps of the golden angle keep neighbouring classes apart in hue.
Rgb class_colour(int class_id) {
    const float hue = 2.1F + 2.39996F * class_id, third = 2.0944F;
    const auto level = [&](float phase) { return static_cast<uint8_t>(170 + 85 * std::cos(hue - phase)); };
    return {level(0), level(third), level(2 * third)};
}

struct Area {
    int left, top, right, bottom;  // right and bottom are just outside it

    bool overlaps(const Area& other) const {
        return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
    }
};

Area area_of(const Box& box, const ColourImage& image) {
    const auto pixel = [](float fraction, int size) {
        return static_cast<int>(std::lround(std::fmin(std::fmax(fraction, 0.F), 1.F) * size));
    };
    return {pixel(box.left(), image.width), pixel(box.top(), image.height), pixel(box.right(), image.width),
            pixel(box.bottom(), image.height)};
}

// Above the box if that is free; otherwise the first free place on its top or bottom edge.
Area place_caption(Area box, int width, int height, const ColourImage& image, std::span<const Area> taken) {
    const int left = std::max(std::min(box.left, image.width - width), 0);
    const auto at = [&](int top) {
        top = std::max(std::min(top, image.height - height), 0);
        return Area{left, top, left + width, top + height};
    };
    for (const int top : {box.top - height, box.top, box.bottom, box.bottom - height})
        if (std::ranges::none_of(taken, [&](const Area& other) { return other.overlaps(at(top)); })) return at(top);
    return at(box.top - height);
}

}  // namespace

void fill_rectangle(ColourImage& image, Pixel corner, int width, int height, Rgb colour) {
    for (int y = std::max(corner.y, 0); y < std::min(corner.y + height, image.height); ++y)
        for (int x = std::max(corner.x, 0); x < std::min(corner.x + width, image.width); ++x)
            std::ranges::copy(colour, image.at(x, y));
}

void draw_line(ColourImage& image, Pixel from, Pixel to, int thickness, Rgb colour) {
    const int steps = std::max({std::abs(to.x - from.x), std::abs(to.y - from.y), 1});
    for (int i = 0; i <= steps; ++i) {
        const Pixel at{from.x + (to.x - from.x) * i / steps, from.y + (to.y - from.y) * i / steps};
        fill_rectangle(image, {at.x - thickness / 2, at.y - thickness / 2}, thickness, thickness, colour);
    }
}

void draw_text(ColourImage& image, Pixel anchor, std::string_view text, int height, Rgb colour, float alignment) {
    const Image<uint8_t> coverage = render_text(text, height);
    paint(image, {anchor.x - static_cast<int>(alignment * coverage.width), anchor.y}, coverage, colour);
}

void draw_boxes(ColourImage& image, std::span<const CaptionedBox> boxes) {
    const int side = std::min(image.width, image.height);
    const int thickness = std::max(1, (side + 100) / 240), text_height = std::max(13, side / 36);
    for (const CaptionedBox& item : boxes) {
        const auto [left, top, right, bottom] = area_of(item.box, image);
        const Rgb colour = class_colour(item.class_id);
        for (const int y : {top, bottom - thickness}) fill_rectangle(image, {left, y}, right - left, thickness, colour);
        for (const int x : {left, right - thickness}) fill_rectangle(image, {x, top}, thickness, bottom - top, colour);
    }
    std::vector<Area> taken;
    for (const CaptionedBox& item : boxes) {  // after all the outlines, so that none crosses a caption
        if (item.caption.empty()) continue;
        const Image<uint8_t> text = render_text(item.caption, text_height);
        const int margin = text_height / 5, width = text.width + 2 * margin, height = text.height + 2;
        const Area area = place_caption(area_of(item.box, image), width, height, image, taken);
        taken.push_back(area);
        fill_rectangle(image, {area.left, area.top}, width, height, class_colour(item.class_id));
        paint(image, {area.left + margin, area.top + 1}, text, black);
    }
}

ColourImage side_by_side(const ColourImage& left, const ColourImage& right) {
    ColourImage both(left.width + right.width, std::max(left.height, right.height), 3);
    for (int y = 0; y < left.height; ++y) std::copy_n(left.at(0, y), 3 * left.width, both.at(0, y));
    for (int y = 0; y < right.height; ++y) std::copy_n(right.at(0, y), 3 * right.width, both.at(left.width, y));
    return both;
}

}  // namespace dusknet
