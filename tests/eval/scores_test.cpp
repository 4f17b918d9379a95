#include "eval/scores.h"

#include <cmath>

#include "support/harness.h"

namespace dusknet {
namespace {

using doctest::Approx;

Box at(float x) { return {x, 0.5F, 0.1F, 0.1F}; }

// By falling score: hit, duplicate, hit, stray, hit. One of the four labels is never found.
std::vector<ImageResult> two_images() {
    return {{.detections = {{0, 0.8F, at(0.11F)}, {0, 0.9F, at(0.1F)}, {0, 0.1F, at(0.3F)}},
             .labels = {{0, at(0.1F)}, {0, at(0.3F)}}},
            {.detections = {{0, 0.7F, at(0.5F)}, {0, 0.2F, at(0.9F)}}, .labels = {{0, at(0.5F)}, {0, at(0.7F)}}}};
}

TEST_CASE("AP matches a hand-worked curve") {
    CHECK(score(two_images(), 1, {}).map == Approx((1 + 2 / 3.0 + 3 / 5.0) / 4));
    CHECK(score(two_images(), 1, {.points = 11}).map == Approx((3 + 3 * 2 / 3.0 + 2 * 3 / 5.0) / 11));
    CHECK(score(two_images(), 1, {.points = 101}).map == Approx((26 + 25 * 2 / 3.0 + 25 * 3 / 5.0) / 101));
    CHECK(score(two_images(), 2, {}).map == Approx(score(two_images(), 1, {}).map / 2));
}

TEST_CASE("AP's companions count only what is above the threshold") {
    const Performance overall = score(two_images(), 1, {}).overall;
    const OperatingPoint point = overall.at_threshold;
    CHECK(point.precision() == Approx(2 / 3.0));
    CHECK(point.recall() == 0.5);
    CHECK(point.f1() == Approx(4 / 7.0));
    CHECK(point.fppi() == 0.5);
    CHECK(point.miss_rate() == 0.5);
    CHECK(overall.average_iou == Approx(2 / 3.0));
    // Seven of the nine rates are under 0.5 false positives an image; then come 0.56 and 1.
    CHECK(overall.log_average_miss_rate == Approx(std::pow(std::pow(0.75, 7) * 0.5 * 0.25, 1 / 9.0)));
}

TEST_CASE("AP: a detection is tied to its best label and does not fall back to another") {
    const ImageResult crowd{.detections = {{0, 0.9F, at(0.5F)}, {0, 0.8F, at(0.505F)}},
                            .labels = {{0, at(0.5F)}, {0, at(0.52F)}}};
    CHECK(score({&crowd, 1}, 1, {}).map == 0.5);
}

TEST_CASE("AP: a hit needs the class and more than the overlap") {
    const ImageResult image{.detections = {{0, 0.9F, {0.5F, 0.5F, 0.25F, 0.5F}}, {1, 0.9F, {0.5F, 0.5F, 0.5F, 0.5F}}},
                            .labels = {{0, {0.5F, 0.5F, 0.5F, 0.5F}}}};
    CHECK(score({&image, 1}, 2, {}).overall.at_threshold.hits == 0);
    CHECK(score({&image, 1}, 2, {.iou_threshold = 0.49F}).classes[0].average_precision == 1);
}

TEST_CASE("AP: difficult boxes are forgiven, and no detections score 0") {
    ImageResult image{.detections = {{0, 0.9F, at(0.2F)}, {0, 0.8F, at(0.5F)}}, .labels = {{0, at(0.5F)}}};
    CHECK(score({&image, 1}, 1, {}).map == 0.5);
    image.difficult = {{0, at(0.2F)}};
    CHECK(score({&image, 1}, 1, {}).map == 1);
    image.detections.clear();
    const Scores none = score({&image, 1}, 1, {.points = 11});
    CHECK(none.map == 0);
    CHECK(none.overall.at_threshold.precision() == 0);
    CHECK(none.overall.log_average_miss_rate == 1);
}

TEST_CASE("the best threshold is a short number that gives the best F1") {
    // Down to 0.1 there are three hits and two false positives, and down to 0.7 two and one.
    std::vector<ImageResult> images = two_images();
    CHECK(score(images, 1, {}).overall.best.f1() == Approx(6 / 9.0));
    images[1].detections.push_back({0, 0.1F, at(0.2F)});  // which no threshold parts from the last hit
    images[1].detections.push_back({0, 0.1F, at(0.3F)});
    const OperatingPoint best = score(images, 1, {}).overall.best;
    CHECK(best.f1() == Approx(4 / 7.0));
    CHECK((best.score == 0.4F || best.score == 0.5F));
    CHECK(score(images, 1, {.threshold = best.score}).overall.at_threshold.f1() == best.f1());
}

TEST_CASE("an image's outcomes are those that the counts hold") {
    const Outcomes outcomes = outcomes_of(two_images()[0], {});
    REQUIRE(outcomes.hits.size() == 1);
    CHECK(outcomes.hits[0].score == 0.9F);
    CHECK(outcomes.found[0].box.x == 0.1F);
    CHECK(outcomes.false_boxes.at(0).score == 0.8F);
    CHECK(outcomes.missed.at(0).box.x == 0.3F);
}

}  // namespace
}  // namespace dusknet
