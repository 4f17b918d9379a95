#include <algorithm>

#include "io/depth_file.h"
#include "io/image_file.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

using doctest::Approx;

// colour.png and raw.png, in millimetres, with a hole around (40, 40) and a void around (120, 30).
struct Files : Scratch {
    Files() {
        Frame frame = Room::frame(160, 120);
        erase(frame.depth, 38, 38, 5, 5);
        erase(frame.depth, 100, 10, 40, 40);
        write_png(*this / "colour.png", frame.colour);
        write_depth(*this / "raw.png", frame.depth);
    }

    Outcome run(std::vector<std::string> words) const {
        words.insert(words.end(), {"-depth_scale", "1000", "-camera", "128,128,79.5,59.5"});
        return run_dusknet(path(), words);
    }
};

double share_within_one_level(const ColourImage& a, const ColourImage& b) {
    int agreeing = 0;
    for (size_t i = 0; i < a.pixels.size(); i += 3) {
        const auto near = [&](int c) { return std::abs(a.pixels[i + c] - b.pixels.at(i + c)) <= 1; };
        agreeing += near(0) && near(1) && near(2) ? 1 : 0;
    }
    return agreeing / double(a.width * a.height);
}

TEST_CASE("depth fill and depth hha show what the network sees") {
    const Files files;
    REQUIRE(files.run({"depth", "fill", "colour.png", "raw.png", "-out", "f.png", "-picture", "f.jpg"}).status == 0);
    const DepthMap filled = read_depth(files / "f.png", {1000});
    CHECK(*filled.at(40, 40) == Approx(2).epsilon(0.005));
    CHECK(*filled.at(120, 30) == no_reading);
    CHECK(read_colour(files / "f.jpg").width == 160);

    const Outcome outcome =
        files.run({"depth", "hha", "f.png", "-mask", "raw.png", "-out", "h.png", "-picture", "h.jpg"});
    CHECK_MENTIONS(outcome.out, "camera_height=1.5");
    const ColourImage hha = read_colour(files / "h.png");
    CHECK(hha.at(40, 40)[0] == 155);
    CHECK(std::ranges::equal(std::span(hha.at(120, 30), 3), std::array{0, 0, 218}));
    CHECK(read_colour(files / "h.jpg").width == 320);
}

TEST_CASE("the reference fill and HHA treat voids as published") {
    const Files files;
    REQUIRE(files.run({"depth", "fill", "colour.png", "raw.png", "-out", "f.png", "-reference"}).status == 0);
    CHECK(*read_depth(files / "f.png", {1000}).at(120, 30) == Approx(5).epsilon(0.05));
    REQUIRE(files.run({"depth", "hha", "raw.png", "-out", "h.png", "-reference"}).status == 0);
    const ColourImage hha = read_colour(files / "h.png");
    CHECK(hha.at(120, 30)[0] == 255);
    CHECK(hha.at(120, 30)[2] == 218);
}

TEST_CASE("depth bench says what it timed") {
    const Outcome outcome =
        Files().run({"depth", "bench", "colour.png", "raw.png", "-width", "64", "-runs", "3", "-nogpu"});
    CHECK(outcome.status == 0);
    CHECK_MENTIONS(outcome.out, "median of 3 runs");
    CHECK_MENTIONS(outcome.out, "inputs of 64x120");
}

TEST_CASE("depth fill and depth hha refuse what makes no sense") {
    const Files files;
    write_depth(files / "small.png", {16, 12, 1, 2});
    const auto refusal = [&](const std::vector<std::string>& words) {
        const Outcome outcome = files.run(words);
        CHECK(outcome.status != 0);
        CHECK(!exists(files / "out.png"));
        return outcome.err;
    };
    CHECK_MENTIONS(refusal({"depth", "fill", "raw.png", "colour.png", "-out", "out.png"}), "wrong order");
    CHECK_MENTIONS(refusal({"depth", "hha", "raw.png", "-mask", "small.png", "-out", "out.png"}), "small.png is 16x12");
    CHECK_MENTIONS(refusal({"depth", "hha", "raw.png"}), "out");
    CHECK_MENTIONS(refusal({"depth", "fill", "colour.png", "raw.png", "-out", "raw.png"}), "inputs");
    CHECK_MENTIONS(refusal({"depth", "hha", "small.png", "-mask", "raw.png", "-out", "raw.png"}), "inputs");
}

TEST_CASE("depth hha -reference matches the published encoder on real frames") {
    const auto folder = shared("data/hha");
    if (!folder) return;
    const Scratch scratch;
    for (const auto& [name, scale, camera] : {std::array{"nyu_dining", "1000", "518.8579,519.4696,284.5824,207.7362"},
                                              {"nyu_kitchen", "10000", "518.8579,519.4696,324.5824,252.7362"},
                                              {"two_people", "5000", "527.3437,527.3437,319.5,239.5"}})
        for (const auto& [depth, expected] :
             {std::array{"depth.png", "hha.png"}, {"raw_depth.png", "hha_unfilled.png"}}) {
            const Path frame = absolute(*folder / name);
            run_dusknet(scratch.path(), {"depth", "hha", frame / depth, "-mask", frame / "raw_depth.png", "-reference",
                                         "-depth_scale", scale, "-camera", camera, "-out", "h.png"});
            CHECK(share_within_one_level(read_colour(scratch / "h.png"), read_colour(frame / expected)) >= 0.97);
        }
}

TEST_CASE("depth fill -reference reproduces NYU's own fill") {
    const auto folder = shared("data/hha/nyu_dining");
    if (!folder) return;
    const Scratch scratch;
    run_dusknet(scratch.path(), {"depth", "fill", absolute(*folder / "colour.png"), absolute(*folder / "raw_depth.png"),
                                 "-reference", "-depth_scale", "1000", "-out", "f.png"});
    const DepthMap filled = read_depth(scratch / "f.png", {1000});
    CHECK(share_differing(filled, read_depth(*folder / "depth.png", {1000}), 0.0011F) < 0.5);
}

}  // namespace
}  // namespace dusknet::test
