#include "cpu/pixels/renderer.h"

#include <algorithm>

#include "cuda/backend.h"
#include "scene/scene.h"
#include "scene/stage.h"
#include "support/harness.h"

namespace dusknet::scene {
namespace {

constexpr int width = 65, height = 49;
const Material white{.first = {1, 1, 1}, .cut = 2};

// A faultless camera 1 m up, with a wall 5 m ahead.
Stage bare_room() {
    Stage stage({.width = width,
                 .height = height,
                 .camera = {50, 50, 32, 24},
                 .lighting = {.ambient = {0.25F, 0.25F, 0.25F}},
                 .depth = {.window = {0, 0, width, height}}},
                Place{{0, 1, 0}});
    stage.add(Form::room, Place{{0, 5, 0}}, {10, 5, 5}, white);
    return stage;
}

Shot shoot(Stage& stage) { return cpu::make_renderer()->render(stage.world()); }

bool is_near(const float* depth, float metres) { return std::abs(*depth - metres) < 0.0011F; }

int holes_in_row(const Shot& shot, int first, int end) {
    return std::count(shot.depth.at(first, 24), shot.depth.at(end, 24), no_reading);
}

TEST_CASE("renderer: each form is where geometry puts it") {
    Stage stage = bare_room();
    const Shot empty = shoot(stage);
    CHECK(is_near(empty.depth.at(0, 0), 5));
    CHECK(is_near(empty.depth.at(32, 44), 2.5F));  // the floor
    CHECK(empty.colour.at(32, 24)[0] == 128);

    const auto with = [&](const std::function<void(Stage&)>& add) {
        Stage copy = stage;
        copy.give_to(3);
        add(copy);
        return shoot(copy);
    };
    const Shot ball = with([](Stage& it) { it.ball(Place{{0, 1, 3}}, {0.6F, 0.6F, 0.6F}, white); });
    CHECK(is_near(ball.depth.at(32, 24), 2.4F));
    CHECK(*ball.people.at(42, 24) == 3);  // its edge is at 50 tan(asin(0.2)) = 10.2 pixels
    CHECK(*ball.people.at(43, 24) == 0);
    CHECK(is_near(with([](Stage& it) {
                      it.block(Place{{0, 0, 3}}.turned(45), {1, 2, 1}, white);
                  }).depth.at(32, 24),
                  3 - std::sqrt(0.5F)));
    CHECK(is_near(with([](Stage& it) { it.cone(Place{{0, 0, 3}}, 4, 1, 0.2F, white); }).depth.at(32, 24), 2.2F));
    CHECK(is_near(with([](Stage& it) {
                      it.cone(Place{{0, 1, 3}}.tipped(90), -1, 1, 0.2F, white);
                  }).depth.at(32, 24),
                  2));
    CHECK(is_near(with([](Stage& it) {
                      it.add(Form::vault, Place{{0, 1, 0}}.tipped(90), {1, 9, 1}, white);
                  }).depth.at(57, 24),
                  2));
    // It passes behind the camera.
    CHECK(is_near(with([](Stage& it) { it.block(Place{{1, 0, 0}}, {1, 2, 8}, white); }).depth.at(57, 24), 1));
}

TEST_CASE("renderer: the depth sensor's faults") {
    Stage stage = bare_room();
    Material black = white;
    black.echo = 0.01F;
    stage.block(Place{{0, 0, 2.05F}}, {0.42F, 2, 0.1F}, white);  // columns 27 to 37
    stage.block(Place{{-2.05F, 0, 5}}, {0.6F, 2, 0.01F}, black);
    const auto with = [&](const std::function<void(DepthSensor&)>& change) {
        Stage copy = stage;
        change(copy.world().optics.depth);
        return shoot(copy);
    };
    CHECK(holes_in_row(shoot(stage), 0, width) == 0);

    // The shadow is focal length * baseline * (1/2 - 1/5) = 4.5 pixels wide, on the side away from the projector.
    const Shot shadowed = with([](DepthSensor& it) { it.shadow_slope = 1 / (50 * 0.3F); });
    CHECK(holes_in_row(shadowed, 23, 27) == 4);
    CHECK(holes_in_row(shadowed, 0, width) == 4);

    const Shot limited = with([](DepthSensor& it) { it.nearest = 2.2F, it.farthest = 4; });
    CHECK(holes_in_row(limited, 0, width) == width);
    CHECK(is_near(limited.depth.at(5, 44), 2.5F));

    const Shot weak = with([](DepthSensor& it) { it.least_echo = 0.08F; });
    CHECK(holes_in_row(weak, 9, 15) == 6);
    CHECK(holes_in_row(weak, 15, width) == 0);
    CHECK(std::count(weak.depth.at(0, 35), weak.depth.at(0, 36), no_reading) > width / 2);  // the floor, at a graze

    CHECK(is_near(with([](DepthSensor& it) { it.nearness_step = 0.06F; }).depth.at(50, 24), 1 / 0.18F));
    const Shot shifted = with([](DepthSensor& it) { it.shift_x = 3; });
    CHECK(is_near(shifted.depth.at(24, 24), 2));
    CHECK(holes_in_row(shifted, width - 3, width) == 3);

    const Shot noisy = with([](DepthSensor& it) { it.noise = 0.002F; });
    const auto deviation = [&](int first, float metres) {
        float sum = 0;
        for (int y = 4; y < 24; ++y)
            for (int x = first; x < first + 10; ++x) sum += std::pow(*noisy.depth.at(x, y) - metres, 2.0F);
        return std::sqrt(sum / 200);
    };
    CHECK(std::abs(deviation(27, 2) / (0.002F * 2 * 2) - 1) < 0.15F);
    CHECK(std::abs(deviation(45, 5) / (0.002F * 5 * 5) - 1) < 0.15F);
}

// Rounding differs between the devices, and moves a few pixels across an edge or a threshold.
TEST_CASE("the GPU renders what the CPU does" * doctest::test_suite("gpu")) {
    if (!test::has_gpu()) return;
    const auto gpu = cuda::open({})->make_renderer(), cpu = cpu::make_renderer();
    for (const int seed : {1, 2, 3}) {
        const SceneOptions options{.width = 40 + 8 * seed, .height = 36, .dark = 0, .crowded = 1, .empty = 0};
        const Scene ours = render_scene(*gpu, Random(seed), options),
                    theirs = render_scene(*cpu, Random(seed), options);
        size_t unlike = 0;
        const size_t pixels = theirs.frame.depth.pixels.size();
        for (size_t i = 0; i < pixels; ++i) {
            bool alike = std::abs(ours.frame.depth.pixels[i] - theirs.frame.depth.pixels[i]) < 0.002F;
            for (size_t j = 3 * i; j < 3 * i + 3; ++j)
                alike = alike && std::abs(ours.frame.colour.pixels[j] - theirs.frame.colour.pixels[j]) <= 1;
            unlike += alike ? 0 : 1;
        }
        CHECK(unlike < pixels / 100);
        REQUIRE(ours.labels.size() == theirs.labels.size());
        CHECK(!ours.labels.empty());
        for (size_t i = 0; i < ours.labels.size(); ++i) CHECK(iou(ours.labels[i].box, theirs.labels[i].box) > 0.8F);
    }
}

}  // namespace
}  // namespace dusknet::scene
