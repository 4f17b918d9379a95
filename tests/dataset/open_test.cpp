#include "dataset/open.h"
#include "cpu/pixels/renderer.h"

#include <algorithm>

#include "dataset/synth.h"
#include "io/image_file.h"
#include "support/harness.h"

namespace dusknet {
namespace {

namespace fs = std::filesystem;

Frame read_frame(std::vector<InputSpec> inputs, const FrameSettings& settings, const SampleFiles& files) {
    return FrameReader(inputs, settings).read(files);
}

constexpr InputSpec colour{}, depth{.source = Source::depth}, image{.source = Source::image};

struct Synthetic : test::Scratch {
    Synthetic() {
        write_synthetic_set(*cpu::make_renderer(), path(),
                            {.count = 10, .scenes = {.crowded = 0, .empty = 0, .simple = true}});
    }

    DataSet open(Split split, const std::string& more_keys = "") const {
        const DataFile data = read_data_file(write("a.data", more_keys + read_file(*this / "synth.data")));
        return open_data_set(data, split, FrameReader(std::vector{colour, depth}, data.frames),
                             read_class_names(data, 1));
    }
};

TEST_CASE("synth's files give back its scenes, each with its own camera") {
    const test::Scratch folder;
    REQUIRE(test::run_dusknet(folder.path(), {"synth", ".", "-count", "5", "-seed", "7", "-nogpu"}).status == 0);
    const DataFile data = read_data_file(folder / "synth.data");
    const DataSet set = open_data_set(data, Split::train, FrameReader(std::vector{colour, depth}, data.frames),
                                      read_class_names(data, 1));
    REQUIRE(set.samples.size() == 4);
    for (int i = 0; i < 4; ++i) {
        const Scene scene = render_scene(*cpu::make_renderer(), Random(7).fork(i), {});
        const Frame frame = set.read(set.samples[i].files);
        CHECK(frame.rig.camera->fx == scene.frame.rig.camera->fx);
        CHECK(set.samples[i].labels.size() == scene.labels.size());
        CHECK(std::ranges::equal(frame.depth.pixels, scene.frame.depth.pixels,
                                 [](float a, float b) { return std::abs(a - b) < 6e-4F || b > 65; }));
    }
}

TEST_CASE("synth repeats itself for a seed, and never replaces a user's files") {
    const test::Scratch folder;
    const auto scene = [&](const char* seed) {
        REQUIRE(test::run_dusknet(folder.path(), {"synth", "set", "-count", "2", "-seed", seed}).status == 0);
        return read_file(folder / "set/rgb/00001.jpg") + read_file(folder / "set/depth/00001.png");
    };
    const std::string first = scene("1");
    CHECK((scene("2") != first));
    CHECK((scene("1") == first));

    folder.write("mine/train.txt", "precious");
    CHECK_MENTIONS(test::run_dusknet(folder.path(), {"synth", "mine"}).err, "train.txt: is in the way");
    CHECK(read_file(folder / "mine/train.txt") == "precious");
}

TEST_CASE("synth's depth is converted for a network that reads disparity, and never taken for it") {
    const Synthetic folder;
    const auto frame_with = [&](const std::string& keys, InputSpec input) {
        const DataFile data = read_data_file(folder.write("a.data", read_file(folder / "synth.data") + keys));
        return read_frame({input}, data.frames, {folder / "rgb/00000.jpg", folder / "depth/00000.png"});
    };
    constexpr InputSpec disparity{.source = Source::disparity};
    CHECK_MENTIONS(test::error_of([&] { frame_with("", disparity); }), "baseline=");
    const Frame plain = frame_with("", depth), converted = frame_with("baseline=0.5\n", disparity);
    CHECK(*converted.disparity.at(160, 120) * *plain.depth.at(160, 120) == doctest::Approx(plain.rig.camera->fx / 2));
}

TEST_CASE("a smaller set removes the scenes of an earlier one, and nothing that the user added") {
    const test::Scratch folder;
    const auto write = [&](int count) {
        write_synthetic_set(*cpu::make_renderer(), folder.path(), {.count = count, .scenes = {64, 48}});
    };
    write(4);
    folder.write("rgb/00004.jpg", "mine");
    write(2);
    for (const char* name : {"rgb", "depth", "labels", "calibration"})
        CHECK(std::distance(fs::directory_iterator(folder / name), {}) == (name == std::string("rgb") ? 3 : 2));
    CHECK(read_file(folder / "rgb/00004.jpg") == "mine");
    CHECK(read_file(folder / "valid.txt") == "rgb/00001.jpg depth/00001.png\n");
}

TEST_CASE("@synth gives people the class named person, and refuses what it cannot render") {
    const test::Scratch folder;
    const DataFile data = read_data_file(folder.write("a.data", "valid=@synth\n"));
    const auto open = [&](InputSpec input, const std::vector<std::string>& names) {
        return open_data_set(data, Split::valid, FrameReader(std::vector{input}, data.frames), names);
    };
    CHECK_MENTIONS(test::error_of([&] { open(colour, {"car", "dog"}); }), "none of the 2 classes is named person");
    CHECK_MENTIONS(test::error_of([&] { open(image, {"person"}); }), "the cfg reads source=image");
    CHECK_MENTIONS(test::error_of([&] { open({.source = Source::disparity}, {"person"}); }), "-baseline METRES");

    const DataSet set = open(depth, {"car", "person"});
    CHECK(set.rendered_class == 1);
    REQUIRE(set.samples.size() == 400);
    const Scene scene = render_scene(*cpu::make_renderer(), Random(0).fork(399), {});
    CHECK((set.read(set.samples[399].files).depth.pixels == scene.frame.depth.pixels));
    CHECK(std::ranges::any_of(set.samples, [](const Sample& it) { return !it.labels.empty(); }));
    CHECK(std::ranges::all_of(set.samples, [](const Sample& it) {
        return std::ranges::count(it.labels, 1, &Label::class_id) == std::ssize(it.labels);
    }));
}

TEST_CASE("training's scenes come in users' shapes, with and without a camera and gravity") {
    const auto renderer = cpu::make_renderer();
    int wide = 0, with_gravity = 0, with_camera_alone = 0, bare = 0;
    for (int i = 0; i < 100; ++i) {
        const Frame frame = training_scene(*renderer, Random(i), 4800, 0).frame;
        const auto [width, height] = frame.size();
        CHECK((width * height > 4600 && width * height <= 4800));
        wide += 2 * width > 3 * height ? 1 : 0;
        ++(frame.rig.gravity ? with_gravity : frame.rig.camera ? with_camera_alone : bare);
    }
    CHECK(with_camera_alone > 50);
    CHECK(std::min({wide, with_gravity, bare}) > 3);
}

TEST_CASE("opening a data set reports all of its problems at once") {
    const Synthetic folder;
    fs::remove(folder / "labels/00000.txt");
    fs::remove(folder / "depth/00001.png");
    folder.write("rgb/00002.jpg", read_file(folder / "rgb/00002.jpg").substr(0, 2000));
    folder.write("labels/00003.txt", "\n15 0.5 0.5 0.1 0.1");
    folder.write("train.txt", read_file(folder / "train.txt") + "depth/00004.png rgb/00004.jpg");
    const std::string report = test::error_of([&] { folder.open(Split::train); });
    for (const char* part : {"has 5 problems", "1 image has no label file", "rgb/00000.jpg",
                             "train.txt:2: depth/00001.png: there is no such file", "00002.jpg: the image is truncated",
                             "00003.txt:2: has class 15", "wrong order"}) {
        CHECK_MENTIONS(report, part);
    }
}

TEST_CASE("opening a data set: negatives, and lists that cannot be used") {
    const Synthetic folder;
    fs::remove(folder / "labels/00008.txt");
    CHECK(folder.open(Split::valid, "missing_labels=negative\n").samples[0].labels.empty());
    folder.write("labels/00008.txt", "");
    CHECK(folder.open(Split::valid).samples[0].labels.empty());
    CHECK(folder.open(Split::valid, "valid=rgb\n").samples.size() == 10);
    folder.write("labels/00009.txt", "\r\n");
    CHECK_MENTIONS(test::error_of([&] { folder.open(Split::valid); }), "none of its 2 images has a labelled box");
    folder.write("valid.txt", "");
    CHECK_MENTIONS(test::error_of([&] { folder.open(Split::valid); }), "valid.txt: is empty");
}

TEST_CASE("a frame holds what its network reads") {
    const test::Scratch folder;
    const Path rgb = folder / "rgb.png", grey = folder / "grey.png", rgba = folder / "rgba.png";
    write_png(rgb, ColourImage(4, 3, 3, 51));
    write_png(grey, Image<uint16_t>(4, 3, 1, 1500));
    write_png(rgba, Image<uint16_t>(4, 3, 4, 2560));
    const FrameSettings millimetres{.depth_units{1000}};

    CHECK(read_frame({colour, depth}, millimetres, {rgb, grey}).depth.pixels[0] == 1.5F);
    CHECK(read_frame({depth}, millimetres, {grey}).depth.pixels[0] == 1.5F);
    CHECK(read_frame({depth}, millimetres, {rgb, grey}).depth.pixels[0] == 1.5F);
    CHECK(read_frame({colour, image}, {}, {rgb, grey}).image.pixels[0] == 1500.F / 65535);
    CHECK(read_frame({image, depth}, millimetres, {rgb, grey}).image.pixels[0] == 0.2F);

    const Frame packed = read_frame({colour, depth}, millimetres, {rgba});
    CHECK(packed.colour.pixels[0] == 10);
    CHECK(packed.depth.pixels[0] == 2.56F);

    CHECK_MENTIONS(test::error_of([&] { read_frame({colour, depth}, millimetres, {rgb}); }), "has no depth file");
    CHECK_MENTIONS(test::error_of([&] { read_frame({colour, depth}, {}, {grey, rgb}); }), "wrong order");
    CHECK_MENTIONS(test::error_of([&] {
                       read_frame({colour, depth}, {.second = Second::image}, {rgb, grey});
                   }),
                   "second=image cannot be turned into the depth");
}

}  // namespace
}  // namespace dusknet
