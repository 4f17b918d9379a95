#include <algorithm>

#include "cpu/backend.h"
#include "math/pixels/colour.h"
#include "math/pixels/hha.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

using doctest::Approx;

constexpr InputSpec hha{Source::depth}, linear{Source::depth, 1, Encoding::linear};

ColourImage noise(int width, int height) {
    ColourImage image(width, height, 3);
    for (size_t i = 0; i < image.pixels.size(); ++i) image.pixels[i] = i * i % 251;
    return image;
}

// The two passes of Darknet's resize, as it describes them.
Image<float> darknet_resize(const ColourImage& from, int width, int height) {
    const float step_x = float(from.width - 1) / (width - 1), step_y = float(from.height - 1) / (height - 1);
    const auto across = [&](int x, int row, int c) {
        if (x == width - 1) return from.at(from.width - 1, row)[c] / 255.0F;
        const float at = x * step_x, part = at - int(at);
        return ((1 - part) * from.at(at, row)[c] + part * from.at(at + 1, row)[c]) / 255;
    };
    Image<float> to(width, height, 3);
    for (int y = 0; y < height; ++y)
        for (int i = 0; i < width * 3; ++i) {
            const float at = y * step_y, part = at - int(at);
            to.at(0, y)[i] = (1 - part) * across(i / 3, at, i % 3);
            if (y < height - 1) to.at(0, y)[i] += part * across(i / 3, at + 1, i % 3);
        }
    return to;
}

TEST_CASE("colour is resized as Darknet does it, dark last row and all") {
    const auto backend = cpu::open();
    int dark_rows = 0;
    for (int height = 2; height < 80; height += 3) {
        const Frame frame{noise(37, 30)};
        const int width = height == 2 ? 300 : 21;
        const Image<float> expected = darknet_resize(frame.colour, width, height);
        CHECK(share_differing(encoded(*backend, frame, {}, width, height), expected, 2e-5F) == 0);
        dark_rows += expected.pixels.back() < 1e-4F ? 1 : 0;
    }
    CHECK(dark_rows > 0);
}

TEST_CASE("a letterbox is centred on grey, and its boxes map back") {
    const auto backend = cpu::open();
    const Frame frame{noise(50, 21)};
    const Batch batch(*backend, {{}}, 2, 32, 32);
    const auto mappings = backend->make_encoder(batch.inputs)->encode(std::vector{&frame}, Fit::letterbox);

    Image<float> expected(32, 32, 3, 0.5F);
    std::ranges::copy(darknet_resize(frame.colour, 32, 13).pixels, expected.at(0, 9));
    CHECK(share_differing(batch.image(0), expected, 2e-5F) == 0);
    REQUIRE(mappings.size() == 1);
    const Box whole = mappings[0]({0.5F, 0.5F, 1, 13 / 32.0F});
    CHECK(whole.y == Approx(0.5));
    CHECK(whole.width == Approx(1));
    CHECK(whole.height == Approx(1));
}

TEST_CASE("a one-channel network gets Darknet's grey") {
    Frame frame{{1, 1, 3}};
    frame.colour.pixels = {200, 100, 50};
    CHECK(*encoded(*cpu::open(), frame, {.channels = 1}, 3, 2).at(2, 0) == Approx(124 / 255.0));
}

TEST_CASE("HHA of a room has the hand-worked values at any size") {
    const auto backend = cpu::open();
    const Frame frame = Room::frame(160, 120);
    for (const int width : {64, 160, 280}) {
        const int height = width * 3 / 4;
        const Image<float> image = encoded(*backend, frame, hha, width, height);
        const float *floor = image.at(width * 3 / 4, height - 1), *wall = image.at(width * 3 / 4, 0);
        CHECK(255 * floor[0] == Approx(160.96).epsilon(0.001));  // 1.926 m away
        CHECK(255 * floor[1] < 2);                               // centimetres
        CHECK(255 * floor[2] == Approx(38).epsilon(0.02));
        CHECK(255 * wall[1] == Approx(193.1).epsilon(0.01));  // 4.93 degrees above the camera, at 5 m
        CHECK(255 * wall[2] == Approx(128).epsilon(0.005));
    }
}

TEST_CASE("gravity and the camera's height are used as given") {
    Frame overhead{.depth = {40, 30, 1, 3}, .rig = {.gravity = Vector3{0, 0, 1}, .camera_height = 3.5F}};
    const auto backend = cpu::open();
    const Image<float> image = encoded(*backend, overhead, hha, 40, 30);
    CHECK(255 * image.at(5, 5)[1] == Approx(50));
    CHECK(255 * image.at(5, 5)[2] == Approx(38).epsilon(0.005));
    overhead.rig.camera_height.reset();
    CHECK(255 * encoded(*backend, overhead, hha, 40, 30).at(5, 5)[1] < 0.2F);
}

TEST_CASE("the other encodings are fixed functions of their maps") {
    const auto backend = cpu::open();
    const Frame frame{.depth = {8, 6, 1, 4}, .disparity = {80, 60, 1, 5}, .image = {4, 3, 1, 0.123456F}};
    const auto value = [&](InputSpec spec) { return encoded(*backend, frame, spec, 5, 5).pixels.back(); };
    CHECK(value(linear) == Approx(0.4));
    CHECK(value({Source::depth, 3, Encoding::linear, 0.5F, 2}) == 1);
    CHECK(value({Source::depth, 3, Encoding::inverse}) == Approx(0.125));
    CHECK(value({Source::disparity, 1}) == Approx(0.25));
    CHECK(value({Source::image, 3}) == Approx(0.123456));
}

TEST_CASE("resizing blends neither a hole with a reading nor an object with its background") {
    Frame frame{.disparity = {40, 30, 1, 2}};
    erase(frame.disparity, 10, 10, 9, 9);
    std::fill_n(frame.disparity.at(0, 25), 5 * 40, 8);
    const auto backend = cpu::open();
    for (const int width : {17, 97}) {
        const Image<float> image = encoded(*backend, frame, {Source::disparity, 1}, width, width);
        const auto count = [&](float value) {
            return std::count(image.pixels.begin(), image.pixels.end(), Approx(value));
        };
        CHECK(count(0) > 0);
        CHECK(count(0) + count(0.2F) + count(0.8F) == width * width);
    }
}

TEST_CASE("depth of another resolution lines up with the colour") {
    const auto backend = cpu::open();
    Frame frame = Room::frame(240, 180);
    const Image<float> expected = encoded(*backend, frame, hha, 80, 60);
    frame.depth = Room::frame(120, 90).depth;
    CHECK(share_differing(encoded(*backend, frame, hha, 80, 60), expected, 2 / 255.0F) < 0.02);
}

TEST_CASE("no readings, and values that are no readings, encode as far") {
    const auto backend = cpu::open();
    for (const float nothing : {no_reading, -1.0F, NAN, INFINITY}) {
        const Frame frame{.depth = {40, 30, 1, nothing}};
        CHECK(share_differing(encoded(*backend, frame, linear, 9, 7), {9, 7, 1, 1}, 0) == 0);
        const Image<float> image = encoded(*backend, frame, hha, 1, 1);
        CHECK(image.pixels == std::vector{0.0F, 0.0F, 218 / 255.0F});
    }
}

TEST_CASE("absurd depths and tiny maps still give values from 0 to 1") {
    const auto backend = cpu::open();
    for (const int width : {1, 2, 33}) {
        Frame frame{.depth = {width, 17, 1}, .disparity = {width, 17, 1}};
        const std::vector<float> values{1e-40F, 3e38F, 0, 2, NAN, INFINITY, -1};
        for (size_t i = 0; i < frame.depth.pixels.size(); ++i) frame.depth.pixels[i] = values[i * i % 11 % 7];
        frame.disparity = frame.depth;
        for (const InputSpec& spec : {hha, linear, InputSpec{Source::disparity}})
            CHECK(share_differing(encoded(*backend, frame, spec, 20, 20), {20, 20, spec.channels, 0.5F}, 0.5F) == 0);
    }
}

TEST_CASE("a frame without what the network reads is an error") {
    CHECK_MENTIONS(error_of([] { encoded(*cpu::open(), {noise(4, 4)}, hha, 4, 4); }), "reads a depth map");
}

TEST_CASE("tints have hand-worked values") {
    const auto check = [](pixels::Triple colour, pixels::Tint tint, pixels::Triple expected) {
        for (int c = 0; c < 3; ++c) CHECK(tinted(colour, tint)[c] == Approx(expected[c]).epsilon(1e-4));
    };
    check({0.2F, 0.7F, 0.4F}, {}, {0.2F, 0.7F, 0.4F});
    check({0.8F, 0.2F, 0.4F}, {.hue = 1 / 3.0F}, {0.4F, 0.8F, 0.2F});
    check({0.1F, 0.2F, 0.9F}, {.hue = -1 / 3.0F}, {0.2F, 0.9F, 0.1F});
    check({0.8F, 0.4F, 0.6F}, {.saturation = 0.5F, .exposure = 0.5F}, {0.4F, 0.3F, 0.35F});
    check({0.8F, 0.4F, 0.4F}, {.saturation = 3, .exposure = 2}, {1, 0, 0});
    check({0, 0, 0}, {.hue = 0.1F, .saturation = 2, .exposure = 2}, {0, 0, 0});
    check({0.9F, 0.4F, 0.2F}, {.brightness = 0.2F, .early_contrast = 0.5F}, {0.5F, 0.3F, 0.2F});
    check({0.9F, 0.4F, 0.1F}, {.brightness = -0.2F}, {0.7F, 0.2F, 0});
    check({0.8F, 0.4F, 0.4F}, {.early_contrast = 1.5F, .saturation = 0.5F}, {1, 0.8F, 0.8F});
    check({0.8F, 0.4F, 0.4F}, {.saturation = 0.5F, .late_contrast = 1.5F}, {1, 0.9F, 0.9F});
}

TEST_CASE("the arc cosine is within a hundredth of a degree") {
    for (int degrees = 0; degrees <= 180; degrees += 5)
        CHECK(std::abs(pixels::degrees_of(std::cos(degrees * 0.017453293)) - degrees) < 0.01F);
}

}  // namespace
}  // namespace dusknet::test
