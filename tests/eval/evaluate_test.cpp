#include "eval/evaluate.h"

#include "core/random.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "support/cases.h"
#include "support/harness.h"

namespace dusknet {
namespace {

// Images of noise, each labelled with the best box that the network finds in it, so that a mix-up lowers the score.
struct Fixture {
    Model model = test::model_of(
        "[net] width=8 height=8 channels=3 [conv] filters=6 size=2 stride=2 activation=linear "
        "[yolo] anchors=2,2 classes=1");
    Weights weights = test::random_weights(model.graph);
    DataSet set{.read = [](const SampleFiles& files) {
        Frame frame{.colour{8, 8, 3}};
        Random random(std::stoi(files.first));
        for (uint8_t& value : frame.colour.pixels) value = random.below(256);
        return frame;
    }};

    Fixture() {
        const auto backend = cpu::open();
        Detector detector(*backend, model, weights);
        for (int i = 0; i < 67; ++i) {  // more than is ever read at once, and no whole number of batches
            const SampleFiles files{std::to_string(i)};
            const Frame frame = set.read(files);
            set.samples.push_back({files, {{0, detector.detect(std::vector{&frame}, {.threshold = 0})[0][0].box}}});
        }
    }

    void check_all_found(Backend& backend, int batch) const {
        Detector detector(backend, model, weights, batch);
        const Scores scores = evaluate(detector, set, {.rules{.iou_threshold = 0.98F, .threshold = 0}, .nms = 0});
        CHECK(scores.overall.at_threshold.images == 67);
        CHECK(scores.overall.at_threshold.hits == 67);
    }
};

TEST_CASE("evaluate keeps each image with its labels, one by one and in batches") {
    for (const int batch : {1, 4}) Fixture().check_all_found(*cpu::open(), batch);
}

TEST_CASE("evaluate keeps each image with its labels while reading ahead" * doctest::test_suite("gpu")) {
    if (test::has_gpu()) Fixture().check_all_found(*cuda::open({}), 8);
}

}  // namespace
}  // namespace dusknet
