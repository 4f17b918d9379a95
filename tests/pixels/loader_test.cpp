#include "dataset/loader.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "cpu/backend.h"
#include "dataset/augment.h"
#include "dataset/sample_cache.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

std::vector<InputSpec> two_streams() { return {{}, {Source::depth}}; }

constexpr Augmentation everything{0.1F, 1.5F, 1.5F, true, 20, 0.3F, 1.5F, true, false, 0.01F, 0.5F, 0.2F};

TEST_CASE("a shuffle is a permutation, and another with each key") {
    for (const int count : {1, 2, 5, 16, 17, 1000}) {
        std::vector<int> first, second;
        for (int i = 0; i < count; ++i) {
            first.push_back(shuffled(Random(1), i, count));
            second.push_back(shuffled(Random(2), i, count));
        }
        if (count > 5) CHECK(first != second);
        std::ranges::sort(first);
        std::iota(second.begin(), second.end(), 0);
        CHECK(first == second);
    }
}

TEST_CASE("every epoch has each sample once, in a new order") {
    const auto backend = cpu::open();
    const Batch batch(*backend, {{}}, 24, 16, 16);
    Loader(*backend, rooms(12, 24, 18), {}, {}).load(0, batch.inputs, batch.truths);
    std::vector<int> epochs[2];
    for (int i = 0; i < 24; ++i) epochs[i / 12].push_back(batch.labels(i).at(0).class_id);
    CHECK(epochs[0] != epochs[1]);
    CHECK(std::ranges::is_permutation(epochs[0], epochs[1]));
    std::ranges::sort(epochs[0]);
    CHECK(std::ranges::adjacent_find(epochs[0]) == epochs[0].end());
}

TEST_CASE("an image depends on the seed and its number alone") {
    const auto backend = cpu::open();
    const Batch whole(*backend, two_streams(), 12, 40, 24), part(*backend, two_streams(), 2, 40, 24);
    const Batch resized(*backend, two_streams(), 3, 16, 16);
    Loader(*backend, rooms(7, 48, 36), everything, {.seed = 5}).load(100, whole.inputs, whole.truths);

    const auto small_cache = std::make_shared<SampleCache>(two_streams(), std::nullopt, 30000);
    for (const LoaderOptions& options : {LoaderOptions{5, {102, 2, 4}, 3}, LoaderOptions{5, {}, 1, small_cache}}) {
        Loader loader(*backend, rooms(7, 48, 36), everything, options);
        CHECK(loader.truth_capacity() == 4);
        for (const int first : {2, 6, 10, 0}) {
            loader.load(100 + first, part.inputs, part.truths);
            for (int i = 0; i < 4; ++i)
                CHECK(part.image(i % 2, i / 2).pixels == whole.image(i % 2, first + i / 2).pixels);
            CHECK(part.labels(1).size() == whole.labels(first + 1).size());
            if (first == 6) loader.load(7, resized.inputs, resized.truths);
        }
    }
    Loader(*backend, rooms(7, 48, 36), everything, {.seed = 6}).load(100, part.inputs, part.truths);
    CHECK(part.image(0).pixels != whole.image(0).pixels);
}

TEST_CASE("without augmentation, training sees what detection does") {
    const auto backend = cpu::open();
    const DataSet data = rooms(1, 96, 72);
    const Frame frame = data.read(data.samples[0].files);
    const Batch trained(*backend, two_streams(), 1, 48, 32), detected(*backend, two_streams(), 1, 48, 32);
    Loader(*backend, data, {}, {}).load(0, trained.inputs, trained.truths);
    backend->make_encoder(detected.inputs)->encode(std::vector{&frame}, Fit::stretch);
    for (const int input : {0, 1}) CHECK(share_differing(trained.image(input), detected.image(input), 1e-3F) == 0);
    CHECK(iou(trained.labels(0).at(0).box, Room::board) > 0.9999F);
}

TEST_CASE("a sample that cannot be read stops the load that needs it") {
    const auto backend = cpu::open();
    const Batch batch(*backend, {{}}, 3, 8, 8);
    DataSet data = rooms(3, 16, 12);
    data.read = [](const SampleFiles& files) -> Frame { fail("{} is damaged", files.first.string()); };
    for (const int threads : {0, 2}) {
        Loader loader(*backend, data, {}, {.threads = threads});
        CHECK_MENTIONS(error_of([&] { loader.load(0, batch.inputs, batch.truths); }), "is damaged");
    }
    CHECK_MENTIONS(error_of([&] { Loader(*backend, {}, {}, {}); }), "no images");
}

}  // namespace
}  // namespace dusknet::test
