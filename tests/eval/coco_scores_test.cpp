#include "eval/coco_scores.h"

#include "eval/pixel_box.h"
#include "support/harness.h"

namespace dusknet {
namespace {

using doctest::Approx;

// Coarse coordinates and scores, so that overlaps and areas fall on the limits, and scores tie.
std::vector<CocoImage> random_images() {
    uint32_t state = 1;
    const auto below = [&](int limit) { return int((state = state * 1664525 + 1013904223) >> 16) % limit; };
    const auto any_box = [&] {
        const double left = 8 * below(12), top = 8 * below(12), side = 16 << below(4);
        return PixelBox{left, top, left + side, top + side - 8 * below(2)};
    };
    std::vector<CocoImage> images(30);
    for (CocoImage& image : images) {
        for (int count = below(9); count > 0; --count) {
            const PixelBox box = any_box();
            image.truths.push_back(
                {below(3), box, area(box) / (1 + below(2)), below(8) == 0 ? Standing::crowd : Standing::ordinary});
            for (int copies = below(4); copies > 0; --copies)
                image.detections.push_back({image.truths.back().class_id,
                                            float(8 + below(24)) / 32,
                                            {box.left + 2 * below(3), box.top, box.right + 4 * below(3), box.bottom}});
        }
        for (int count = below(5) == 0 ? 400 : below(6); count > 0; --count)
            image.detections.push_back({below(2), float(1 + below(20)) / 32, any_box()});
    }
    return images;
}

TEST_CASE("COCO's twelve figures are those that pycocotools 2.0.11 gave for the same boxes") {
    constexpr double recorded[] = {0.3751461984, 0.5960627961, 0.3845991589, 0.2962471057, 0.3987989989, 0.6045353014,
                                   0.3208568523, 0.6299186372, 0.6430765319, 0.5578431373, 0.6332088391, 0.8077777778};
    const CocoScores scores = score_coco(random_images(), 4);
    for (size_t i = 0; i < std::size(recorded); ++i) CHECK(scores.mean[i] == Approx(recorded[i]).epsilon(1e-9));
    CHECK(scores.classes[3][0] == -1);
}

TEST_CASE("COCO: a detection falls back to a free label, and a crowd takes any number") {
    CocoImage image{.truths = {{0, {0, 0, 100, 100}, 1e4}, {0, {0, 0, 100, 80}, 8e3}},
                    .detections = {{0, 0.9F, {200, 0, 210, 10}},
                                   {0, 0.9F, {220, 0, 230, 10}},
                                   {0, 0.8F, {0, 0, 100, 100}},
                                   {0, 0.7F, {0, 0, 100, 98}}}};
    CHECK(score_coco({&image, 1}, 1).mean[1] == Approx(0.5));
    image.truths.push_back({0, {200, 0, 300, 100}, 1e4, Standing::crowd});
    const CocoScores::Figures figures = score_coco({&image, 1}, 1).mean;
    CHECK(figures[1] == Approx(1));
    // The second overlap is 0.816, which passes seven of the ten limits. Otherwise 51 of the 101 recalls are reached.
    CHECK(figures[0] == Approx(0.7 + 0.3 * 51 / 101));
    CHECK(figures[3] == -1);
    CHECK(figures[6] == 0);  // the one detection allowed lies in the crowd
}

}  // namespace
}  // namespace dusknet
