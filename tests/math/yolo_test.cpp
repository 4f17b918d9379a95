#include <array>

#include "math/decode.h"
#include "support/harness.h"

using namespace dusknet;
using doctest::Approx;

namespace {

template <class T>
using Values = std::array<T, 7>;

// Two classes, and the larger two of three anchors.
DetectionHead head() {
    return {.classes = 2,
            .anchor_count = 3,
            .slot_count = 2,
            .mask = {1, 2},
            .anchor_width = {0.05F, 0.2F, 0.6F},
            .anchor_height = {0.05F, 0.3F, 0.6F}};
}

// Column 1 and row 2 of 4x4.
Values<float> gradient(const DetectionHead& it, int slot, Values<float> logits, const std::vector<float>& truths) {
    Values<float> result;
    result.fill(NAN);
    yolo_gradient(
        it, {1, 2, 4, 4, slot}, [&](int i) { return logits[i]; },
        Truths{truths.data(), static_cast<int>(truths.size() / 5)}, [&](int i, float value) { result[i] = value; });
    return result;
}

double cross_entropy(double logit, double target) { return std::log1p(std::exp(logit)) - target * logit; }

}  // namespace

TEST_CASE("yolo decodes by Darknet's formulas") {
    DetectionHead it = head();
    it.scale_x_y = 1.2F;
    const Values<float> logits = {0, std::log(3.0F), std::log(2.0F), 0, 0, std::log(3.0F), 0};
    std::vector<Detection> found;
    decode_detections(
        it, {1, 2, 4, 5, 0}, [&](int i) { return logits[i]; }, {0, 2}, ScoreFloor(0.25F), {},
        [&](Detection one) { found.push_back(one); });
    REQUIRE(found.size() == 1);  // class 1 scores exactly the threshold
    CHECK(found[0].score == Approx(0.375));
    CHECK(found[0].box.x == Approx(1.5 / 4));
    CHECK(found[0].box.y == Approx(2.8 / 5));
    CHECK(found[0].box.width == Approx(0.4));
    CHECK(found[0].box.height == Approx(0.3));
}

TEST_CASE("yolo's gradient matches finite differences of its loss in double") {
    const auto loss = [](const Values<double>& t) {
        const double box = cross_entropy(t[0], 0.2) + cross_entropy(t[1], 0.4) +
                           std::pow(t[2] - std::log(0.25 / 0.2), 2) / 2 + std::pow(t[3] - std::log(0.28 / 0.3), 2) / 2;
        return 0.75 * (2 - 0.25 * 0.28) * box + cross_entropy(t[4], 1) + cross_entropy(t[5], 0) +
               cross_entropy(t[6], 1);
    };
    const Values<float> logits = {0.3F, -1, 0.5F, -0.2F, -2, 0.7F, 0.1F};
    const Values<float> found = gradient(head(), 0, logits, {1, 0.3F, 0.6F, 0.25F, 0.28F});
    for (size_t i = 0; i < logits.size(); ++i) {
        Values<double> ahead, behind;
        for (size_t k = 0; k < logits.size(); ++k) ahead[k] = behind[k] = logits[k];
        ahead[i] += 1e-6;
        behind[i] -= 1e-6;
        CHECK(found[i] == Approx((loss(ahead) - loss(behind)) / 2e-6));
    }
}

TEST_CASE("yolo matches truths by Darknet's rules") {
    const Values<float> zeros = {}, background = {0, 0, 0, 0, 0.5F, 0, 0};
    const std::vector<float> middling = {0, 0.375F, 0.625F, 0.2F, 0.3F};
    CHECK(gradient(head(), 0, zeros, {}) == background);
    CHECK(gradient(head(), 0, zeros, {-1, 0.375F, 0.625F, 0.2F, 0.3F}) == background);
    CHECK(gradient(head(), 0, zeros, middling) == Values<float>{0, 0, 0, 0, -0.5F, -0.5F, 0.5F});
    CHECK(gradient(head(), 1, zeros, middling) == background);                           // another anchor's
    CHECK(gradient(head(), 0, zeros, {0, 0.375F, 0.625F, 0.05F, 0.05F}) == background);  // another head's
    CHECK(gradient(head(), 0, zeros, {0, 0.7F, 0.625F, 0.2F, 0.3F}) == background);      // another cell's

    const Values<float> overlapping = {0, 0, -1, -0.7F, 0, 0, 0}, classless = {0, 0, -1, -0.7F, 0, -3, -3};
    CHECK(gradient(head(), 1, overlapping, middling) == zeros);
    CHECK(gradient(head(), 1, classless, middling) == background);

    DetectionHead generous = head();
    generous.iou_thresh = 0.1F;
    CHECK(gradient(generous, 1, zeros, middling)[DetectionHead::objectness] == -0.5F);
    const Values<float> both =
        gradient(head(), 0, zeros, {0, 0.375F, 0.625F, 0.2F, 0.3F, 1, 0.375F, 0.625F, 0.2F, 0.3F});
    CHECK((both[5] == -0.5F && both[6] == -0.5F));
}
