#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/random.h"
#include "core/text.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "dataset/stereo_pair.h"
#include "io/depth_file.h"
#include "io/image_file.h"
#include "math/stereo.h"
#include "support/board_scene.h"
#include "support/harness.h"
#include "support/stereo_reference.h"

namespace dusknet::test {
namespace {

struct Case {
    int width, height, disparities;
    float nearest;  // the board's disparity
};

struct Pair {
    ColourImage left, right;
    Image<float> truth;
};

// Noise grows down the image, so that there are clean matches, ties, rejections and speckles.
Pair make_pair(const Case& size, float noise) {
    const CameraModel model{{120, 120, size.width * 0.8F, size.height / 2.0F}, {}, size.width, size.height};
    const float baseline = size.nearest * 2 / 120;
    auto [left, truth] = view_of({}, model);
    Pair pair{left, view_of({}, model, {{}, {-baseline, 0, 0}}).colour, truth};
    for (float& value : pair.truth.pixels) value = 120 * baseline / value;
    Random random(5);
    for (size_t i = 0; i < pair.right.pixels.size(); ++i) {
        const float spread = noise * i / pair.right.pixels.size();
        pair.right.pixels[i] = std::clamp(pair.right.pixels[i] + spread * random.normal(), 0.0F, 255.0F);
    }
    return pair;
}

}  // namespace

TEST_CASE("stereo formulas give hand-worked values") {
    CHECK(stereo::jump_penalty(100, 100) == 80);
    CHECK(stereo::jump_penalty(95, 100) == 65);
    CHECK(stereo::jump_penalty(255, 0) == 30);
    CHECK(stereo::is_unique(32, 35));
    CHECK_FALSE(stereo::is_unique(32, 34));
    CHECK(stereo::refined(7, 125, 25, 75) == 7.25F);  // a V of slope 100 with its point at 7.25
    CHECK(stereo::refined(7, 10, 50, 90) == 6.5F);
    CHECK(stereo::refined(stereo::unmatched, 125, 25, 75) == no_reading);
    const uint8_t ramp[] = {10, 13, 16, 10, 13, 16, 10, 13, 16};
    CHECK(stereo::slope_at(ramp + 4, 3) == 63 + 4 * 6);
}

TEST_CASE("stereo on every vector width equals the reference") {
    for (const Case size : {Case{150, 135, 24, 15}, {333, 9, 256, 200}, {70, 66, 9, 6}, {5, 3, 16, 2}, {1, 1, 8, 1}}) {
        const Pair pair = make_pair(size, 90);
        const Image<float> expected = reference_disparity(pair.left, pair.right, size.disparities);
        if (size.width > 5) CHECK(density_of(expected) > 0.1);
        for (const int64_t target : {HWY_AVX3_DL, HWY_AVX2, HWY_NEON, HWY_SCALAR}) {
            if ((hwy::SupportedTargets() & target) == 0) continue;
            INFO(size.width, "x", size.height, " on ", hwy::TargetName(target));
            hwy::SetSupportedTargetsForTest(target);
            const auto matcher = cpu::open()->make_stereo_matcher();
            matcher->match(pair.right, pair.left, size.disparities);  // leaves its buffers dirty
            CHECK((matcher->match(pair.left, pair.right, size.disparities).disparity.pixels == expected.pixels));
            hwy::SetSupportedTargetsForTest(0);
        }
    }
}

TEST_CASE("stereo finds fractions of a pixel and leaves occlusions out") {
    const Pair pair = make_pair({160, 100, 32, 20.75F}, 0);  // the wall is at 8.3
    const Image<float> found = cpu::open()->make_stereo_matcher()->match(pair.left, pair.right, 32).disparity;
    CHECK(density_of(found) > 0.85);
    CHECK(agreement(found, pair.truth, 0.25F) > 0.95);
    for (const int first : {30, 112}) {  // no pull towards whole pixels, on the wall or on the board
        double error = 0;
        for (int i = 0; i < 30 * 30; ++i) error += *found.at(first + i % 30, 35 + i / 30) - *pair.truth.at(first, 50);
        CHECK(std::abs(error / (30 * 30)) < 0.05);
    }
    // The board starts at column 107 and hides the 12 columns before that from the right camera.
    CHECK(*found.at(100, 50) == no_reading);
}

TEST_CASE("stereo serves several threads at once") {
    const Pair pairs[] = {make_pair({90, 70, 16, 9}, 40), make_pair({64, 40, 16, 5}, 40)};
    const auto matcher = cpu::open()->make_stereo_matcher();
    std::vector<Image<float>> found(12);
    parallel_for(12,
                 [&](int64_t i) { found[i] = matcher->match(pairs[i % 2].left, pairs[i % 2].right, 16).disparity; });
    for (int i = 2; i < 12; ++i) CHECK((found[i].pixels == found[i % 2].pixels));
}

TEST_CASE("stereo beats OpenCV's best mode on real pairs") {
    const auto folder = shared("data/stereo");
    if (!folder) return;
    const auto matcher = cpu::open()->make_stereo_matcher();
    std::map<std::string, double> best;
    for (const Line& line : read_lines(*folder / "sgbm_results.csv")) {
        const auto cells = split(line.text, ",");
        if (const auto d1 = parse_number(cells.at(13))) {
            double& least = best.try_emplace(std::string(cells[0]), *d1).first->second;
            least = std::min(least, *d1);
        }
    }
    CHECK(best.size() >= 3);
    for (const auto& [name, d1] : best) {
        const ColourImage left = read_colour(*folder / name / "left.png");
        const auto found =
            matcher->match(left, read_colour(*folder / name / "right.png"), default_disparities(left.width));
        CHECK(filled_d1(found.disparity, read_disparity(*folder / name / "disp_gt.png")) < d1);
    }
}

TEST_CASE("stereo on the GPU equals the reference" * doctest::test_suite("gpu")) {
    if (!has_gpu()) return;
    const auto backend = cuda::open({});
    const auto matcher = backend->make_stereo_matcher();
    for (const Case size : {Case{75, 27, 21, 12}, {230, 5, 256, 140}, {150, 4, 128, 60}, {3, 2, 130, 1}}) {
        INFO(size.width, "x", size.height);
        const Pair pair = make_pair(size, 70);
        const Image<float> expected = reference_disparity(pair.left, pair.right, size.disparities);
        if (size.width > 5) CHECK(density_of(expected) > 0.1);
        CHECK((matcher->match(pair.left, pair.right, size.disparities).disparity.pixels == expected.pixels));
    }
}

}  // namespace dusknet::test
