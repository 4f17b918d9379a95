#include "io/drawing.h"

#include <algorithm>
#include <cmath>

#include "io/depth_picture.h"
#include "io/lettering.h"
#include "support/harness.h"

namespace dusknet {
namespace {

Rgb colour_at(const ColourImage& image, int x, int y) {
    return {image.at(x, y)[0], image.at(x, y)[1], image.at(x, y)[2]};
}

TEST_CASE("the built-in font has Latin, Greek and Cyrillic letters") {
    const Image<uint8_t> missing = render_text("猫", 20);
    for (const char* letter : {"a", "ß", "λ", "ж"}) {
        const Image<uint8_t> text = render_text(letter, 20);
        CHECK(std::ranges::max(text.pixels) > 200);
        CHECK(text.pixels != missing.pixels);
    }
    CHECK(render_text("person", 40).width > 1.9 * render_text("person", 20).width);
    CHECK(!decode_utf8("pi\xE9ton"));
}

TEST_CASE("a box is drawn on its edges, under its caption") {
    ColourImage image(200, 100, 3);
    const CaptionedBox boxes[] = {{Box::from_edges(0.25F, 0.4F, 0.75F, 0.9F), 0, "person"}};
    draw_boxes(image, boxes);
    const Rgb outline = colour_at(image, 50, 60);
    CHECK(outline != black);
    for (const auto [x, y] : {Pixel{149, 60}, {120, 40}, {120, 89}, {50, 30}}) CHECK(colour_at(image, x, y) == outline);
    for (const auto [x, y] : {Pixel{49, 60}, {51, 60}, {150, 60}, {120, 90}}) CHECK(colour_at(image, x, y) == black);
}

TEST_CASE("boxes and captions beyond a tiny image are cut off") {
    ColourImage image(5, 4, 3);
    const CaptionedBox boxes[] = {{{0.5F, 0.5F, 1e20F, 3}, 7, "a long caption"}, {{NAN, -9, 1, 1}, 1, "x"}};
    draw_boxes(image, boxes);
    CHECK(colour_at(image, 0, 3) != black);
}

TEST_CASE("a depth picture is red near, blue far and black in holes") {
    DepthMap map(3, 1, 1);
    map.pixels = {1, no_reading, 5};
    const ColourImage depth = colourise_depth(map, 6, 2), disparity = colourise_disparity(map);
    CHECK(depth.at(1, 1)[0] > 2 * depth.at(1, 1)[2]);
    CHECK(colour_at(depth, 2, 0) == black);
    CHECK(depth.at(4, 0)[2] > 2 * depth.at(4, 0)[0]);
    CHECK(colour_at(disparity, 2, 0) == colour_at(depth, 0, 0));
    CHECK(std::ranges::max(colourise_depth(DepthMap(320, 240, 1)).pixels) == 0);
}

}  // namespace
}  // namespace dusknet
