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
Rgb colour_of(const CaptionedBox& item) {
    if (item.colour) return *item.colour;
    const float hue = 2.1F + 2.39996F * item.class_id, third = 2.0944F;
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

// Raises each pixel's coverage to that of a segment with round ends.
void cover_segment(Image<uint8_t>& coverage, Pen from, Pen to, float radius) {
    const auto pixels_between = [&](float a, float b, int size) {
        return std::pair(std::max(int(std::min(a, b) - radius), 0), std::min(int(std::max(a, b) + radius) + 2, size));
    };
    const auto [left, right] = pixels_between(from.x, to.x, coverage.width);
    const auto [top, bottom] = pixels_between(from.y, to.y, coverage.height);
    const float dx = to.x - from.x, dy = to.y - from.y, per_square = 1 / std::max(dx * dx + dy * dy, 1e-6F);
    for (int y = top; y < bottom; ++y) {
        for (int x = left; x < right; ++x) {
            const float along = std::clamp(((x - from.x) * dx + (y - from.y) * dy) * per_square, 0.F, 1.F);
            const float across = x - from.x - along * dx, down = y - from.y - along * dy;
            const float share = std::clamp(radius + 0.5F - std::sqrt(across * across + down * down), 0.F, 1.F);
            *coverage.at(x, y) = std::max(*coverage.at(x, y), static_cast<uint8_t>(255 * share));
        }
    }
}

}  // namespace

Rgb blend(std::span<const Rgb> stops, float share) {
    const float place = share * (stops.size() - 1);
    const size_t below = std::min(static_cast<size_t>(place), stops.size() - 2);
    Rgb colour;
    for (int c = 0; c < 3; ++c) colour[c] = stops[below][c] + (place - below) * (stops[below + 1][c] - stops[below][c]);
    return colour;
}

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

void draw_path(ColourImage& image, std::span<const Pen> path, float thickness, Rgb colour) {
    if (path.empty()) return;
    const auto [left, right] = std::ranges::minmax(path, {}, &Pen::x);
    const auto [top, bottom] = std::ranges::minmax(path, {}, &Pen::y);
    const int margin = static_cast<int>(thickness / 2) + 2;
    const Pixel corner{int(left.x) - margin, int(top.y) - margin};
    Image<uint8_t> coverage(int(right.x) + margin - corner.x, int(bottom.y) + margin - corner.y, 1);
    const auto local = [&](size_t i) { return Pen{path[i].x - corner.x, path[i].y - corner.y}; };
    for (size_t i = 0; i < path.size(); ++i)
        cover_segment(coverage, local(i == 0 ? 0 : i - 1), local(i), thickness / 2);
    paint(image, corner, coverage, colour);
}

int draw_text(ColourImage& image, Pixel anchor, std::string_view text, int height, Rgb colour, float alignment) {
    const Image<uint8_t> coverage = render_text(text, height);
    paint(image, {anchor.x - static_cast<int>(alignment * coverage.width), anchor.y}, coverage, colour);
    return coverage.width;
}

void draw_boxes(ColourImage& image, std::span<const CaptionedBox> boxes) {
    const int side = std::min(image.width, image.height);
    const int thickness = std::max(1, (side + 100) / 240), text_height = std::max(13, side / 36);
    for (const CaptionedBox& item : boxes) {
        const auto [left, top, right, bottom] = area_of(item.box, image);
        const Rgb colour = colour_of(item);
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
        fill_rectangle(image, {area.left, area.top}, width, height, colour_of(item));
        paint(image, {area.left + margin, area.top + 1}, text, black);
    }
}

void draw_centres(ColourImage& image, std::span<const CaptionedBox> boxes) {
    const float diameter = std::max(5.F, float(std::min(image.width, image.height)) / 45);
    for (const CaptionedBox& item : boxes) {
        const Area area = area_of(item.box, image);
        const Pen centre{float(area.left + area.right - 1) / 2, float(area.top + area.bottom - 1) / 2};
        draw_path(image, {&centre, 1}, 1.4F * diameter, black);
        draw_path(image, {&centre, 1}, diameter, colour_of(item));
    }
}

void paste(ColourImage& image, Pixel corner, const ColourImage& piece) {
    const int left = std::max(corner.x, 0), width = std::min(corner.x + piece.width, image.width) - left;
    for (int y = std::max(corner.y, 0); width > 0 && y < std::min(corner.y + piece.height, image.height); ++y)
        std::copy_n(piece.at(left - corner.x, y - corner.y), 3 * width, image.at(left, y));
}

ColourImage resized(const ColourImage& image, int width, int height) {
    const auto sources = [](int64_t index, int from, int to) {
        const int first = static_cast<int>(index * from / to);
        return std::pair(first, std::max(first + 1, static_cast<int>((index + 1) * from / to)));
    };
    ColourImage result(width, height, 3);
    for (int y = 0; y < height; ++y) {
        const auto [top, bottom] = sources(y, image.height, height);
        for (int x = 0; x < width; ++x) {
            const auto [left, right] = sources(x, image.width, width);
            int64_t sums[3] = {};
            for (int row = top; row < bottom; ++row)
                for (int column = left; column < right; ++column)
                    for (int c = 0; c < 3; ++c) sums[c] += image.at(column, row)[c];
            for (int c = 0; c < 3; ++c) result.at(x, y)[c] = sums[c] / ((bottom - top) * (right - left));
        }
    }
    return result;
}

ColourImage side_by_side(const ColourImage& left, const ColourImage& right) {
    ColourImage both(left.width + right.width, std::max(left.height, right.height), 3);
    paste(both, {0, 0}, left);
    paste(both, {left.width, 0}, right);
    return both;
}

}  // namespace dusknet
