// [region] and the later keys of [yolo], worked by hand.
#include <array>

#include "math/decode.h"
#include "support/harness.h"

using namespace dusknet;
using doctest::Approx;

namespace {

using Values = std::array<float, 7>;
const float ln2 = std::log(2.0F), ln3 = std::log(3.0F);

// Two classes and two anchors.
DetectionHead head(Coding coding) {
    return {.coding = coding,
            .classes = 2,
            .anchor_count = 2,
            .slot_count = 2,
            .mask = {0, 1},
            .anchor_width = {0.2F, 0.6F},
            .anchor_height = {0.3F, 0.6F},
            .region = {.softmax = true, .bias_match = true}};
}

// Slot 0 in column 1 and row 2 of 4x4. Slot 1 holds zeros.
constexpr Prediction place{1, 2, 4, 4, 0};

void check_gradient(const DetectionHead& it, Values logits, const std::vector<float>& truths, Values expected,
                    const float* class_weights = nullptr) {
    Values result;
    result.fill(NAN);
    prediction_gradient(
        it, place, [&](int i) { return i < 7 ? logits[i] : 0; },
        Truths{truths.data(), static_cast<int>(truths.size() / 5)}, [&](int i, float value) { result[i] = value; },
        class_weights);
    for (int i = 0; i < 7; ++i) CHECK_MESSAGE(result[i] == Approx(expected[i]), "value ", i);
}

std::vector<Detection> decode(const DetectionHead& it, Values logits) {
    std::vector<Detection> found;
    decode_detections(
        it, place, [&](int i) { return logits[i]; }, {0, 2}, ScoreFloor(0.25F), {},
        [&](Detection one) { found.push_back(one); });
    return found;
}

}  // namespace

TEST_CASE("region decodes with a softmax over the classes") {
    const auto found = decode(head(Coding::region), {0, ln3, ln2, 0, ln3, -9, ln3 - 9});
    REQUIRE(found.size() == 1);
    CHECK((found[0].class_id == 1 && found[0].score == Approx(0.5625)));
    CHECK((found[0].box.x == Approx(1.5 / 4) && found[0].box.y == Approx(2.75 / 4)));
    CHECK((found[0].box.width == Approx(0.4) && found[0].box.height == Approx(0.3)));
}

TEST_CASE("region trains on squared errors") {
    DetectionHead it = head(Coding::region);
    it.region.object_scale = 5, it.region.coord_scale = 2, it.region.class_scale = 3, it.region.noobject_scale = 4;
    const std::vector<float> truth = {1, 1.25F / 4, 2.5F / 4, 0.2F, 0.15F};
    check_gradient(it, {}, truth, {0.125, 0, 0, 2 * ln2, -0.625, 1.5, -1.5});

    SUBCASE("rescore aims at the IoU") {
        it.region.rescore = true;
        check_gradient(it, {}, {1, 1.5F / 4, 2.5F / 4, 0.2F, 0.12F}, {0, 0, 0, 2 * std::log(2.5F), 0.125, 1.5, -1.5});
    }
    SUBCASE("background is left alone above thresh") {
        const std::vector<float> next_door = {0, 2.05F / 4, 2.5F / 4, 0.2F, 0.3F};  // IoU 0.185
        check_gradient(it, {}, next_door, {0, 0, 0, 0, 0.5, 0, 0});
        it.ignore_thresh = 0.1F;
        check_gradient(it, {}, next_door, {});
    }
    SUBCASE("boxes are held to their anchors at first") {
        it.region.anchor_weight = 0.01F;
        check_gradient(it, {ln3, 0, 2, -1}, {}, {0.01 * 0.25 * 0.1875, 0, 0.02, -0.01, 0.5, 0, 0});
    }
    SUBCASE("without bias_match the predicted shapes compete") {
        const Values large = {0, 0, std::log(2.5F), std::log(0.5F / 0.3F)};
        const std::vector<float> square = {0, 1.5F / 4, 2.5F / 4, 0.5F, 0.5F};
        check_gradient(it, large, square, {});
        it.region.bias_match = false;
        check_gradient(it, large, square, {0, 0, 0, 0, -0.625, -1.5, 1.5});
    }
}

TEST_CASE("new_coords takes probabilities, and sizes of 4u^2 anchors") {
    DetectionHead it = head(Coding::yolo);
    it.new_coords = true, it.scale_x_y = 2, it.box_weight = 1;
    const auto found = decode(it, {0.5, 0.75, 1, 0.25, 0.5, 0.4, 0.9});
    REQUIRE(found.size() == 1);
    CHECK((found[0].class_id == 1 && found[0].score == Approx(0.45)));
    CHECK((found[0].box.x == Approx(1.5 / 4) && found[0].box.y == Approx(3.0 / 4)));
    CHECK((found[0].box.width == Approx(0.8) && found[0].box.height == Approx(0.075)));
    const float k = 2 - 0.2F * 0.3F;
    check_gradient(it, {0.5, 0.75, 1, 0.25, 0.5, 0.4, 0.9}, {1, 1.5F / 4, 2.5F / 4, 0.2F, 0.3F},
                   {0, k * 0.5F, k * 0.5F, k * -0.25F, -0.5, 0.4, -0.1});
}

TEST_CASE("objectness_smooth, class weights and delta_normalizer") {
    DetectionHead it = head(Coding::yolo);
    it.ignore_thresh = 0.1F, it.objectness_smooth = true;
    check_gradient(it, {}, {0, 2.05F / 4, 2.5F / 4, 0.2F, 0.3F}, {0, 0, 0, 0, 0.5 - 0.0625 / 0.3375, 0, 0});

    it.box_weight = 1, it.class_weight = 0.5F, it.loss_weight = 2;
    const float weights[] = {1, 3}, k = 2 - 0.2F * 0.3F;
    check_gradient(it, {}, {1, 1.25F / 4, 2.5F / 4, 0.2F, 0.3F}, {2 * 3 * k * 0.25F, 0, 0, 0, -3, 1, -1.5}, weights);
}
