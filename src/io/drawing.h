// Drawing on colour images. Whatever falls outside the image is left out.
#pragma once
#include <array>
#include <span>
#include <string>

#include "core/image.h"
#include "math/box.h"

namespace dusknet {

using Rgb = std::array<uint8_t, 3>;
constexpr Rgb black{0, 0, 0}, white{255, 255, 255};

struct Pixel {
    int x, y;
};

void fill_rectangle(ColourImage& image, Pixel corner, int width, int height, Rgb colour);
void draw_line(ColourImage& image, Pixel from, Pixel to, int thickness, Rgb colour);

// The anchor is on the text's top edge, `alignment` of the way along it: 0 is left, 0.5 centre and 1 right.
void draw_text(ColourImage& image, Pixel anchor, std::string_view text, int height, Rgb colour, float alignment = 0);

struct CaptionedBox {
    Box box;
    int class_id;  // picks the colour
    std::string caption;
};
void draw_boxes(ColourImage& image, std::span<const CaptionedBox> boxes);

ColourImage side_by_side(const ColourImage& left, const ColourImage& right);

}  // namespace dusknet
