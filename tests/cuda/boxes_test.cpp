#include "cpu/backend.h"
#include "cuda/backend.h"
#include "support/cases.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

// Two heads over a batch of three. The logits are multiples of a half, so scores tie and no near-tie hangs on the last
// bit.
class Scene {
public:
    Scene(Backend& backend, Coding coding) {
        std::vector<HeadOutput> heads;
        for (const int side : {4, 15}) {
            DetectionHead head{.coding = coding,
                               .classes = 3,
                               .anchor_count = 2,
                               .slot_count = 2,
                               .mask = {1, 0},
                               .anchor_width = {0.1F, 0.3F},
                               .anchor_height = {0.2F, 0.25F},
                               .scale_x_y = 1.1F,
                               .step_x = 1.0F / (side + 1),
                               .step_y = 1.0F / side};
            const Shape shape{3, side, side + 1, 16};
            std::vector<float> logits = random_values(shape.count(), side);
            for (size_t i = 0; i < logits.size(); ++i) {
                if (i % 8 == DetectionHead::objectness)
                    logits[i] = coding == Coding::ssd ? 0 : logits[i] > -0.3F ? 4 : -4;
                if (i % 8 > DetectionHead::objectness) logits[i] = std::round(4 * logits[i]) / 2;
                // A softmax could tie in sums of different order, so SSD gets one likely class a prior.
                if (coding == Coding::ssd && i % 8 > DetectionHead::objectness && i % 8 != 5 + i / 8 % 3)
                    logits[i] = -40;
            }
            memory_.push_back(backend.allocate(logits.size() * sizeof(float)));
            backend.upload(memory_.back().get(), logits.data(), logits.size() * sizeof(float));
            heads.push_back({head, {memory_.back().get(), shape, 16}});
        }
        finder = backend.make_box_finder(heads);
    }

    std::unique_ptr<BoxFinder> finder;

private:
    std::vector<Memory> memory_;
};

}  // namespace

TEST_CASE("the GPU finds the CPU's boxes, in its order" * doctest::test_suite("gpu")) {
    if (!has_gpu()) return;
    Coding coding = Coding::yolo;
    SUBCASE("yolo") {}
    SUBCASE("ssd") { coding = Coding::ssd; }
    const auto gpu = cuda::open({}), cpu = cpu::open();
    const Scene on_gpu(*gpu, coding), on_cpu(*cpu, coding);
    const std::vector<BoxMapping> mappings = {{}, {0.1F, 0, 1.25F, 1}};
    struct Search {
        float threshold;
        Suppression suppression;
        size_t at_least;
    };
    // The third outgrows the room that the finder starts with.
    for (const Search search : {Search{0.8F, {0.3F}, 50},
                                {0.8F, {0.3F, 0.6F}, 50},
                                {0.1F, {0}, 1000},
                                {0.1F, {0.3F, 0, 20}, 50},
                                {0.99F, {}, 0}}) {
        const auto found = on_gpu.finder->find(mappings, search.threshold, search.suppression);
        const auto expected = on_cpu.finder->find(mappings, search.threshold, search.suppression);
        REQUIRE(found.size() == 2);
        CHECK(found[0].size() + found[1].size() >= search.at_least);
        for (size_t image = 0; image < found.size(); ++image)
            CHECK(std::ranges::equal(found[image], expected[image], [](const Detection& a, const Detection& b) {
                return a.class_id == b.class_id && std::abs(a.score - b.score) < 1e-6 && iou(a.box, b.box) > 0.9999F;
            }));
    }
}
