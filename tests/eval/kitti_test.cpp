#include "eval/kitti.h"

#include "support/harness.h"

namespace dusknet {
namespace {

using doctest::Approx;
constexpr size_t easy = 0, moderate = 1, hard = 2;

PixelBox at(double left, double height = 100, double width = 100) { return {left, 0, left + width, height}; }

KittiScore::Level level_of(const std::vector<KittiImage>& images, size_t level = moderate,
                           const std::string& name = "Car") {
    return score_kitti(images, {&name, 1}).at(0).levels[level];
}

// The precision of an image's detections when a second image adds one hit at the lowest score. Only the first
// precision counts then: it is the best of all, and 11 times AP11 while there are at most four hits.
double precision(KittiImage image, size_t level = moderate, const std::string& type = "car") {
    const KittiImage last{{{type, 0, 0, at(0)}}, {{type, 0.01F, at(0)}}};
    return 11 * level_of({std::move(image), last}, level, type).ap11;
}

// Each is found, by falling score.
std::vector<KittiImage> found_cars(int count) {
    std::vector<KittiImage> images(count);
    for (int i = 0; i < count; ++i) images[i] = {{{"car", 0, 0, at(0)}}, {{"car", 0.9F - 0.001F * i, at(0)}}};
    return images;
}

TEST_CASE("KITTI: each level has its limits, and includes the easier ones") {
    const auto levels = [](double height, double occlusion, double truncation) {
        const std::vector<KittiImage> images{{{{"car", truncation, occlusion, at(0, height)}}}};
        return level_of(images, easy).labels + level_of(images, moderate).labels + level_of(images, hard).labels;
    };
    CHECK(levels(40, 0, 0.15) == 3);
    CHECK(levels(39.99, 0, 0) == 2);
    CHECK(levels(40, 0, 0.16) == 2);
    CHECK(levels(25, 1, 0.30) == 2);
    CHECK(levels(25, 1, 0.31) == 1);
    CHECK(levels(25, 2, 0.50) == 1);
    CHECK(levels(24.99, 0, 0) == 0);
    CHECK(levels(40, 3, 0) == 0);
    CHECK(levels(40, 0, 0.51) == 0);
}

TEST_CASE("KITTI: a match is strictly above 0.7 for cars and 0.5 for people") {
    const auto is_hit = [](const std::string& type, double width) {
        return level_of({{{{type, 0, 0, at(0)}}, {{type, 0.9F, at(0, 100, width)}}}}, moderate, type).ap11 > 0;
    };
    CHECK(!is_hit("car", 70));
    CHECK(is_hit("car", 70.1));
    for (const char* type : {"pedestrian", "cyclist"}) {
        CHECK(!is_hit(type, 50));
        CHECK(is_hit(type, 50.1));
    }
}

TEST_CASE("KITTI: an ignored label absorbs one detection") {
    const KittiDetection car{"car", 0.9F, at(0)}, walker{"pedestrian", 0.9F, at(0)};
    CHECK(precision({{}, {car}}) == Approx(0.5));
    CHECK(precision({{{"van", 0, 0, at(0)}}, {car}}) == Approx(1));
    CHECK(precision({{{"van", 0, 0, at(0)}}, {car, car}}) == Approx(0.5));
    CHECK(precision({{{"car", 0, 3, at(0)}}, {car}}) == Approx(1));
    CHECK(precision({{{"truck", 0, 0, at(0)}}, {car}}) == Approx(0.5));
    CHECK(precision({{{"person_sitting", 0, 0, at(0)}}, {walker}}, moderate, "pedestrian") == Approx(1));
    CHECK(precision({{{"cyclist", 0, 0, at(0)}}, {walker}}, moderate, "pedestrian") == Approx(0.5));
    CHECK(precision({{}, {walker}}) == Approx(1));
    CHECK(level_of({{{{"van", 0, 0, at(0)}}, {car}}}).ap11 == 0);
}

TEST_CASE("KITTI: short detections and those in DontCare regions are forgiven") {
    CHECK(precision({{}, {{"car", 0.9F, at(0, 24.9)}}}) == Approx(1));
    CHECK(precision({{}, {{"car", 0.9F, at(0, 25)}}}) == Approx(0.5));
    CHECK(precision({{}, {{"car", 0.9F, at(0, 39)}}}, easy) == Approx(1));

    const KittiObject region{"dontcare", -1, -1, at(0, 300, 1000)};
    CHECK(precision({{region}, {{"car", 0.9F, at(929)}, {"car", 0.8F, at(10)}}}) == Approx(1));
    CHECK(precision({{region}, {{"car", 0.9F, at(930)}}}) == Approx(0.5));
    CHECK(level_of({{{region, {"car", 0, 0, at(0)}}, {{"car", 0.9F, at(0)}}}}).ap11 == Approx(1 / 11.0));
}

TEST_CASE("KITTI: the first pass matches by score, and the second by overlap") {
    // By score, the first car takes the detection at 10 that the second needs; the hits are at 0.9 and 0.5. At 0.5 it
    // takes the one at 0 instead, and all three are hits.
    const KittiImage pair{{{"car", 0, 0, at(0)}, {"car", 0, 0, at(20)}}, {{"car", 0.9F, at(10)}, {"car", 0.8F, at(0)}}};
    const KittiImage other{{{"car", 0, 0, at(0)}}, {{"car", 0.5F, at(0)}}};
    CHECK(level_of({pair, other}).ap40 == Approx(1 / 40.0));

    // The short detection overlaps more, but is taken only for want of another; else the tall one would be false.
    const KittiObject low{"car", 0, 0, at(0, 25)};
    CHECK(precision({{low}, {{"car", 0.9F, at(0, 24)}, {"car", 0.8F, at(0, 30)}}}) == Approx(1));
    CHECK(level_of({{{low}, {{"car", 0.9F, at(0, 24)}}}}).ap11 == 0);
}

TEST_CASE("KITTI: AP11 and AP40 sample 41 recalls") {
    CHECK(level_of(found_cars(41)).ap11 == Approx(1));
    CHECK(level_of(found_cars(200)).ap40 == Approx(1));
    CHECK(level_of(found_cars(10)).ap11 == Approx(3 / 11.0));
    CHECK(level_of(found_cars(10)).ap40 == Approx(9 / 40.0));

    // Of 80 cars, hits 1, 2, 4, ..., 40 are sampled at precision 1. Then come 20 false positives, 20 hits whose best
    // precision is 60/80, and 20 misses.
    std::vector<KittiImage> images = found_cars(80);
    for (int i = 60; i < 80; ++i) images[i].detections = {{"car", 0.9F - 0.0395F, at(500)}};
    CHECK(level_of(images).ap40 == Approx((20 + 10 * 0.75) / 40));
    CHECK(level_of(images).ap11 == Approx((6 + 2 * 0.75) / 11));
}

}  // namespace
}  // namespace dusknet
