#include <algorithm>
#include <atomic>

#include "cpu/backend.h"
#include "dataset/augment.h"
#include "dataset/loader.h"
#include "dataset/open.h"
#include "dataset/read_ahead.h"
#include "io/image_file.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

constexpr size_t mib = size_t{1} << 20;

TEST_CASE("the cache prepares what fits once, and never outgrows its budget") {
    for (const int threads : {0, 2}) {
        std::atomic<int> prepared = 0;
        DataSet data = rooms(10, 8, 8);
        data.read = [&](const SampleFiles& files) {
            ++prepared;
            return Frame{.colour = {100, 100, 3, uint8_t(std::stoi(files.first))}};
        };
        SampleCache cache(std::vector<InputSpec>{{}}, {}, 100000);
        const auto backend = cpu::open();
        const auto supply = make_supply(*backend, data, cache, Random(0));
        ReadAhead reader(*supply, threads);
        std::weak_ptr<const pixels::PreparedFrame> beyond_budget;
        for (int i = 0; i < 30; ++i) {
            const auto entries =
                reader.fetch(std::vector<int64_t>{i % 10, i % 10}, std::vector<int64_t>(i < 29 ? 1 : 0, (i + 1) % 10));
            CHECK(entries[1].frame->colour.pixels[0] == i % 10);
            if (i == 5) beyond_budget = entries[0].frame;
        }
        CHECK(cache.bytes() <= 100000);
        CHECK(prepared == 3 + 3 * 7);
        CHECK_MENTIONS(cache.account(data), "3 of 10 samples");
        CHECK_MENTIONS(cache.account(data), "-cache 1 ");
        if (threads == 0) CHECK(beyond_budget.expired());
    }
}

TEST_CASE("a stereo pair is matched once, by the check of the data set") {
    const Scratch scratch;
    ColourImage texture(64, 48, 3);
    Random random(1);
    for (uint8_t& value : texture.pixels) value = random.below(256);
    for (const std::string side : {"left", "right"}) {
        prepare_folder(scratch / side);
        write_image(scratch / side / "a.png", texture);
        std::ranges::rotate(texture.pixels, texture.pixels.begin() + 12);  // four pixels of disparity
    }
    scratch.write("left/a.txt", "0 0.3 0.4 0.2 0.4\n");
    scratch.write("train.txt", "left/a.png\n");
    Section flags("", "");
    const DataFile file =
        read_data_file(scratch.write("a.data", "classes=1\ntrain=train.txt\nsecond=right\ndisparities=16\n"), flags);
    const std::vector<InputSpec> specs{{}, {Source::disparity, 1}};
    const auto cache = std::make_shared<SampleCache>(specs, std::nullopt, mib);
    const DataSet data = open_data_set(file, Split::train, FrameReader(specs, file.frames),
                                       std::vector<std::string>{"board"}, Check::everything, cache.get());
    std::filesystem::remove_all(scratch / "right");

    const auto backend = cpu::open();
    const Batch batch(*backend, specs, 3, 32, 24);
    for (const int threads : {0, 2})
        CHECK_NOTHROW(
            Loader(*backend, data, {}, {.threads = threads, .cache = cache}).load(0, batch.inputs, batch.truths));
}

TEST_CASE("a shrunk sample gives the network what the whole one does") {
    const auto backend = cpu::open();
    const std::vector<InputSpec> specs{{}, {Source::depth}, {Source::disparity, 1}, {Source::image, 1}};
    DataSet data = rooms(1, 320, 180);
    data.read = [read = data.read](const SampleFiles& files) {
        Frame frame = read(files);
        frame.image = Room::frame(160, 90).depth;
        for (float& value : frame.image.pixels) value /= 6;
        return frame;
    };
    for (const Augmentation& augmentation : {Augmentation{}, Augmentation{.flip = true, .angle = 30, .jitter = 0.2F}}) {
        const Batch whole(*backend, specs, 2, 96, 96), shrunk(*backend, specs, 2, 96, 96);
        const auto cache = std::make_shared<SampleCache>(specs, useful_detail(augmentation, {96, 96}), mib);
        Loader(*backend, data, augmentation, {}).load(0, whole.inputs, whole.truths);
        Loader(*backend, data, augmentation, {.cache = cache}).load(0, shrunk.inputs, shrunk.truths);
        const bool plain = augmentation.jitter == 0;
        CHECK(cache->bytes() == sizeof(pixels::PreparedFrame) + size_t{15} * (plain ? 96 * 96 : 120 * 120));
        // Sampled twice, an edge may move by a pixel, and with it the normals around it.
        for (int input = 0; input < 4; ++input)
            CHECK(share_differing(whole.image(input, 1), shrunk.image(input, 1), 1 / 255.0F) <= (plain ? 0 : 0.08));
        CHECK(iou(whole.labels(1).at(0).box, shrunk.labels(1).at(0).box) > 0.9999F);
    }
    SampleCache barely_smaller(specs, Frame::Size{300, 100}, 0);
    CHECK(barely_smaller.add({}, data.read(data.samples[0].files))->size.width == 320);
    CHECK(useful_detail({.scheme = Scheme::ssd}, {300, 150}).width == 1000);
}

TEST_CASE("the default cache is a share of what the control groups allow") {
    const Scratch root;
    const size_t physical = memory_bytes(root.path());
    root.write("proc/self/cgroup", "0::/jobs/mine\n");
    root.write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
    CHECK(memory_bytes(root.path()) == physical);
    root.write("sys/fs/cgroup/jobs/memory.max", "3000000\n");
    CHECK(memory_bytes(root.path()) == 3000000);
    root.write("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/unmounted\n0::/\n");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
    CHECK(memory_bytes(root.path()) == 2000000);

    CHECK(default_cache_bytes(64000 * mib, 8, false) == 2000 * mib);
    CHECK(default_cache_bytes(64000 * mib, 1, true) == 512 * mib);
    CHECK(default_cache_bytes(1024 * mib, 2, true) == 128 * mib);
}

}  // namespace
}  // namespace dusknet::test
