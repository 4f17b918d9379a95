#include "detect/features.h"

#include <algorithm>
#include <cmath>

#include "cli/seer.h"
#include "core/random.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "io/image_file.h"
#include "support/cases.h"
#include "support/reference.h"

namespace dusknet {
namespace {

using doctest::Approx;

// Layers 0 and 2 end the streams, and 3 joins them.
struct Fixture {
    Model model = test::model_of(
        "[net] width=8 height=8 channels=3 [conv] filters=8 size=3 pad=1 batch_normalize=1 activation=leaky "
        "[input] source=depth encoding=inverse channels=1 [conv] filters=16 activation=leaky "
        "[acw] layers=0,2 reduction=4 [conv] filters=6 activation=linear [yolo] anchors=2,2 classes=1");
    Weights weights = test::random_weights(model.graph);
    Frame frame{.colour{8, 8, 3}, .depth{8, 8, 1}};

    Fixture() {
        Random random(1);
        for (uint8_t& value : frame.colour.pixels) value = random.below(256);
        for (float& metres : frame.depth.pixels) metres = 1 + random.below(4);
    }

    // The joined layer must be the two streams' maps times the gates, though the usual plan fuses all three away.
    void check_join(Backend& backend, double tolerance) const {
        const std::vector<GatedJoin> joins = gated_joins(model.graph);
        REQUIRE(joins.size() == 1);
        const auto& layers = model.graph.layers;
        const std::vector nodes{layers[0].output, layers[2].output, joins[0].gates, layers[3].output};
        const auto maps = read_maps(backend, model, weights, frame, {}, nodes);
        std::vector<float> expected;
        for (int pixel = 0; pixel < 64; ++pixel)
            for (int c = 0; c < 24; ++c)
                expected.push_back(maps[2].pixels[c] *
                                   (c < 8 ? maps[0].pixels[8 * pixel + c] : maps[1].pixels[16 * pixel + c - 8]));
        CHECK(std::ranges::max(expected) > 0.1F);
        CHECK(test::relative_error(maps[3].pixels, expected) < tolerance);
    }
};

TEST_CASE("features: any layer's map can be read") { Fixture().check_join(*cpu::open(), 1e-6); }

TEST_CASE("features: any layer's map can be read from the GPU" * doctest::test_suite("gpu")) {
    if (test::has_gpu()) Fixture().check_join(*cuda::open({}), 2e-3);
}

TEST_CASE("features: a stream's share is of the mean gates, whatever its width") {
    std::vector<float> gates(24, 0.2F);
    std::fill_n(gates.begin(), 8, 0.6F);
    CHECK(gate_share(gated_joins(Fixture().model.graph)[0], gates).of_first() == Approx(0.75));

    // The second join's colour side has been through the first, and so is mixed.
    const std::vector<GatedJoin> joins = gated_joins(test::model_of(test::two_stream_cfg()).graph);
    REQUIRE(joins.size() == 2);
    CHECK(std::ranges::find(joins[1].is_second, true) - joins[1].is_second.begin() == 24);
    CHECK(std::ranges::count(joins[1].is_second, true) == 24);
}

TEST_CASE("a blanked stream is a black image, or depth with no readings") {
    const Fixture it;
    const auto backend = cpu::open();
    Detector detector(*backend, it.model, it.weights);
    const auto best = [&](const Frame& frame, Blank blank) {
        return detector.detect(std::vector{&frame}, {.threshold = 0, .blank = blank})[0].at(0).score;
    };
    CHECK(best(it.frame, Blank::colour) == best({.colour{8, 8, 3}, .depth = it.frame.depth}, Blank::none));
    CHECK(best(it.frame, Blank::depth) == best({.colour = it.frame.colour, .depth{8, 8, 1}}, Blank::none));
    for (const Blank blank : {Blank::colour, Blank::depth}) CHECK(best(it.frame, blank) != best(it.frame, Blank::none));
}

TEST_CASE("features: the command draws the layers, the gates, and the layers that are named") {
    const test::Seer seer(
        "[input] source=first name=rgb [input] source=depth encoding=linear channels=3 [acw] layers=rgb,-1");
    const auto outcome = seer.run("features", {"set/rgb/2.png", "-layers", "rgb,-2", "-blank", "color"});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK_MENTIONS(outcome.out, "layer 2 acw, 32x32: colour ");
    for (const char* name : {"gates.png", "layer_0.png", "layer_4.png"})
        CHECK(!read_colour(seer / "features" / name).empty());
    CHECK(*read_colour(seer / "features/layers.png").at(100, 200) == 0);  // in the first tile, the colour input
    REQUIRE(seer.run("features", {"set/rgb/2.png", "-out", "lit"}).status == 0);
    CHECK(std::abs(*read_colour(seer / "lit/layers.png").at(100, 200) - 90) <= 1);

    CHECK_MENTIONS(seer.run("features", {"set/rgb/2.png", "-layers", "rbg"}).err, "no layer is named \"rbg\"");
    CHECK_MENTIONS(seer.run("features", {"set/rgb/2.png", "-layers", "6"}).err, "the cfg has layers 0 to 5");
    CHECK_MENTIONS(seer.run("features", {"gone.png"}).err, "there is no such file");
}

}  // namespace
}  // namespace dusknet
