#include "dataset/open.h"

#include <algorithm>

#include "dataset/synth.h"
#include "detect/position.h"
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
    Synthetic() { write_synthetic_set(path(), {.count = 10, .dark_share = 0.5F}); }

    DataSet open(Split split, const std::string& more_keys = "") const {
        const DataFile data = read_data_file(write("a.data", more_keys + read_file(*this / "synth.data")));
        return open_data_set(data, split, FrameReader(std::vector{colour, depth}, data.frames),
                             read_class_names(data, 1));
    }
};

TEST_CASE("synth makes lit and dark scenes whose labels fit their figures") {
    const Synthetic folder;
    CHECK(folder.open(Split::valid).samples.size() == 2);
    const DataSet set = folder.open(Split::train);
    REQUIRE(set.samples.size() == 8);
    int dark = 0;
    for (const Sample& sample : set.samples) {
        const Frame frame = set.read(sample.files);
        dark += std::ranges::max(frame.colour.pixels) < 40 ? 1 : 0;
        for (const Label& label : sample.labels) {
            const float distance = object_distance(frame.depth, label.box).value();
            const float metres_tall = label.box.height * frame.depth.height * distance / frame.rig.camera->fy;
            CHECK(std::abs(metres_tall - 1.6F) < 0.35F);
        }
    }
    CHECK((dark > 0 && dark < 8));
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
