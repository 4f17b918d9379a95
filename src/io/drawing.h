// Drawing on colour images. Whatever falls outside the image is left out.
#pragma once
#include <array>
#include <optional>
#include <span>
#include <string>

#include "core/image.h"
#include "math/box.h"

namespace dusknet {

using Rgb = std::array<uint8_t, 3>;
constexpr Rgb black{0, 0, 0}, white{255, 255, 255};

// The colour `share` of the way, from 0 to 1, along evenly spaced stops.
Rgb blend(std::span<const Rgb> stops, float share);

struct Pixel {
    int x, y;
};

void fill_rectangle(ColourImage& image, Pixel corner, int width, int height, Rgb colour);
void draw_line(ColourImage& image, Pixel from, Pixel to, int thickness, Rgb colour);

// A place between pixels.
struct Pen {
    float x, y;
};
// A smooth line through the places, with round ends. One place makes a dot.
void draw_path(ColourImage& image, std::span<const Pen> path, float thickness, Rgb colour);

// The anchor is on the text's top edge, `alignment` of the way along it: 0 is left, 0.5 centre and 1 right.
// Returns its width.
int draw_text(ColourImage& image, Pixel anchor, std::string_view text, int height, Rgb colour, float alignment = 0);

struct CaptionedBox {
    Box box;
    int class_id;  // picks the colour, unless one is given
    std::string caption;
    std::optional<Rgb> colour;
};
void draw_boxes(ColourImage& image, std::span<const CaptionedBox> boxes);
void draw_centres(ColourImage& image, std::span<const CaptionedBox> boxes);  // a dot for each, and no caption

void paste(ColourImage& image, Pixel corner, const ColourImage& piece);
// Pixels are repeated to enlarge it, and averaged to shrink it.
ColourImage resized(const ColourImage& image, int width, int height);
ColourImage side_by_side(const ColourImage& left, const ColourImage& right);

}  // namespace dusknet
