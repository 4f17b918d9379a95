// Both back ends and the reference share these formulas, so they are pinned by values worked out by hand.
#include "math/activation.h"
#include "math/batch_norm.h"
#include "math/box.h"
#include "math/dropout.h"
#include "math/optimiser.h"
#include "support/harness.h"

using namespace dusknet;
using doctest::Approx;

TEST_CASE("activations have their published values") {
    CHECK(activate({Curve::rectifier, 0.1F}, -2.0) == Approx(-0.2));
    CHECK(activate({Curve::logistic}, 1.0) == Approx(0.7310586));
    CHECK(activate({Curve::swish}, -1.0) == Approx(-0.2689414));
    CHECK(activate({Curve::mish}, 1.0) == Approx(0.8650984));
    CHECK(activate({Curve::mish}, -1.0) == Approx(-0.3034015));
    for (const Curve curve : {Curve::swish, Curve::mish}) {
        CHECK(activate({curve}, 200.0F) == 200);
        CHECK(activate({curve}, -200.0F) == 0);
        CHECK(activation_slope({curve}, 200.0F) == 1);
    }
}

TEST_CASE("batch norm has epsilon under the root, and tracks the unbiased variance") {
    CHECK(norm_as_affine(1.0, 3e-5, 2.0, 0.5)(1.01) == Approx(3.662278));
    double mean = 0, variance = 1;
    track_statistics(mean, variance, 2.0, 3.0, 4, 0.25);
    CHECK(mean == 0.5);
    CHECK(variance == 1.75);
    track_statistics(mean, variance, 2.0, double{INFINITY}, 4, 0.25);
    CHECK(variance == 1.75);
}

TEST_CASE("SGD and AdamW take the steps that their formulas give") {
    const Optimiser optimiser{.momentum = 0.5F, .beta2 = 0.75F, .epsilon = 0, .clip = 2};
    double weight = 2, velocity = 4, energy = 0;
    sgd_step(optimiser, 0.1, 0.25, 1.0, weight, velocity);
    CHECK(velocity == 3.5);
    CHECK(weight == Approx(1.65));

    weight = 2, velocity = 0;
    adamw_step(optimiser, {.first_correction = 2, .second_correction = 4}, 0.1, 0.25, -3.0, weight, velocity, energy);
    CHECK(weight == Approx(2 + 0.1 - 0.05));
    CHECK(gradient_factor(optimiser, {.gradient_scale = 0.5F}, 8) == 0.125F);
    CHECK(gradient_factor(optimiser, {.gradient_scale = 0.5F}, 1) == 0.5F);
}

TEST_CASE("suppression by distance spares boxes whose centres differ") {
    const Box a{0, 0, 4, 4}, b{1, 0, 4, 4};  // IoU 0.6; (1 / 41)^0.6 = 0.108
    CHECK(iou(a, b) == Approx(0.6));
    CHECK(suppresses({0.5F}, a, b));
    CHECK(!suppresses({0.5F, 0.6F}, a, b));
    CHECK(suppresses({0.49F, 0.6F}, a, b));
    CHECK(!suppresses({0}, a, a));
}

TEST_CASE("dropout keeps the mean") {
    double sum = 0;
    int dropped = 0;
    for (int i = 0; i < 20000; ++i) {
        sum += dropout_factor(0.3F, 7, 1, i);
        dropped += dropout_factor(0.3F, 7, 1, i) == 0;
    }
    CHECK(sum / 20000 == Approx(1).epsilon(0.01));
    CHECK(dropped / 20000.0 == Approx(0.3).epsilon(0.01));
}
