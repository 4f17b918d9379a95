#include "cpu/pixels/fill.h"

#include <algorithm>

#include "core/random.h"
#include "cpu/pixels/hha_image.h"
#include "cpu/pixels/reference_fill.h"
#include "io/depth_file.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

using doctest::Approx;

float filled_metres(const cpu::FilledDepth& filled, int x, int y) { return -1 / *filled.nearness.at(x, y); }

TEST_CASE("the fill keeps readings, and follows the colour across an edge") {
    for (const int scale : {1, 2}) {
        const Frame whole = Room::frame(320 * scale, 240 * scale);
        Frame frame = whole;
        const int edge = 128 * scale, y = 60 * scale;  // the board's right edge
        erase(frame.depth, edge - 2 * scale, 50 * scale, 12 * scale, 20 * scale);
        const cpu::FilledDepth filled = cpu::fill_depth(frame, true, false);
        CHECK(*filled.nearness.at(edge - 10, y) == 1 / Room::board_metres);
        for (int x = edge - 2 * scale; x < edge + 10 * scale; ++x)
            CHECK(filled_metres(filled, x, y) == Approx(*whole.depth.at(x, y)).epsilon(0.01));
        CHECK(filled_metres(cpu::fill_depth(frame, false, false), edge, y) < 3);
    }
}

TEST_CASE("a void stays empty right up to a figure in it, whose own holes are filled") {
    Frame frame{.colour = {320, 240, 3}, .depth = {320, 240, 1, 3}};
    erase(frame.depth, 60, 40, 200, 160);
    for (int y = 90; y < 170; ++y) std::fill_n(frame.depth.at(151, y), 19, 7);
    erase(frame.depth, 159, 120, 3, 3);
    *frame.depth.at(140, 130) = *frame.depth.at(180, 100) = 9;  // stray readings
    const cpu::FilledDepth filled = cpu::fill_depth(frame, true, false);
    CHECK(std::ranges::count(filled.nearness.pixels, 0) == 200 * 160 - 19 * 80 - 2);
    CHECK(filled_metres(filled, 160, 121) == Approx(7));
}

TEST_CASE("sparse readings, as from a lidar, are filled and make no void") {
    const Frame whole = Room::frame(320, 240);
    Frame frame = whole;
    for (int i = 0; i < 320 * 240; ++i)
        if (i % 3 != 0 || i / 320 % 5 != 0) frame.depth.pixels[i] = no_reading;
    Image<float> metres = cpu::fill_depth(frame, true, false).nearness;
    for (float& value : metres.pixels) value = 1 / std::abs(value);
    CHECK(share_differing(metres, whole.depth, 0.15F) < 0.001);
}

TEST_CASE("stray low points move the published floor, but not the network's") {
    Frame frame = Room::frame(320, 240);
    Random random(1);
    for (float& metres : frame.depth.pixels) metres *= 1 + 0.002F * random.normal();
    for (int y = 200; y < 208; ++y) std::fill_n(frame.depth.at(250, y), 8, 6);
    const pixels::Level level = cpu::fill_depth(frame, false, true).level;
    CHECK(pixels::along(level.gravity, Room::gravity) > std::cos(0.005));
    CHECK(std::abs(level.camera_height - Room::camera_height) < 0.02F);
    CHECK(cpu::reference_hha(frame, frame.depth).level.camera_height > 3);
}

TEST_CASE("a bare wall leaves gravity upright and the floor at its default") {
    const pixels::Level level = cpu::fill_depth({.depth = {160, 120, 1, 1}}, false, true).level;
    CHECK(level.gravity.y == Approx(1));
    CHECK(level.camera_height == 0.9F);
}

TEST_CASE("the reference fill has hand-worked values") {
    // Equal weights: 2a - b = 1, 2b - a - c = 0 and 2c - b = 4.
    Frame frame{.colour = {3, 1, 3}, .depth = {3, 1, 1}};
    frame.depth.pixels = {1, no_reading, 4};
    const DepthMap filled = cpu::reference_fill(frame);
    CHECK(filled.pixels[0] == Approx(1.75));
    CHECK(filled.pixels[1] == Approx(2.5));
    CHECK(filled.pixels[2] == Approx(3.25));
    frame.depth.pixels = {0, 0, 0};
    CHECK(cpu::reference_fill(frame).pixels == frame.depth.pixels);
}

TEST_CASE("the floor holds still over the real frames of a fixed camera") {
    const auto folder = shared("data/tunnel/depth");
    if (!folder) return;
    std::vector<float> heights;
    for (const auto& file : std::filesystem::directory_iterator(*folder)) {
        const Frame frame{.depth = read_depth(file, {1000}), .rig = {Camera{336, 336, 258, 177}}};
        heights.push_back(cpu::fill_depth(frame, false, true).level.camera_height);
    }
    CHECK(std::ranges::max(heights) - std::ranges::min(heights) < 0.2F);
}

}  // namespace
}  // namespace dusknet::test
