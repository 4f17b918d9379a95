#include <malloc.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "api/studio.h"

namespace dusknet::test {
namespace {

constexpr double json_rounding = 2e-4;

struct Layout {
    dusknet_format colour, depth;
    int colour_gap, depth_gap;
    bool bottom_up = false;
};

constexpr Layout layouts[] = {
    {DUSKNET_RGB, DUSKNET_FLOAT32, 0, 0},      {DUSKNET_BGR, DUSKNET_UINT16, 0, 0},
    {DUSKNET_BGR, DUSKNET_UINT16, 21, 6},      {DUSKNET_RGB, DUSKNET_FLOAT32, 16, 12},
    {DUSKNET_RGBA, DUSKNET_UINT16, 0, 2},      {DUSKNET_BGRA, DUSKNET_FLOAT32, 5, 4, true},
    {DUSKNET_RGB, DUSKNET_UINT16, 0, 0, true},
};

// One layout of the studio's pair.
struct RelaidPair {
    RelaidPair(const Studio& studio, const Layout& layout)
        : colour(*studio.image("colour.png"), layout.colour, layout.colour_gap, layout.bottom_up),
          depth(*studio.image("depth.png"), layout.depth, layout.depth_gap, layout.bottom_up) {}

    Frame frame() const {
        return {.colour = colour.image,
                .depth = depth.image,
                .depth_scale = depth.image.format == DUSKNET_FLOAT32 ? 1.F : 0.F};
    }

    Relaid colour, depth;
};

Objects of_frame(Objects objects, int frame) {
    std::erase_if(objects, [&](const Object& it) { return it.frame != frame; });
    return objects;
}

size_t heap_bytes() {
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

}  // namespace

TEST_CASE("the library finds what the program finds, in every layout of the pixels") {
    const Studio studio;
    for (const Settings& more : {Settings{}, Settings{"letter_box", "nms=0.2"}, Settings{"blank=depth"}}) {
        Detector detector = studio.open(more);
        const Objects expected = detector.detect(*studio.image("colour.png"), *studio.image("depth.png"));
        REQUIRE(std::ranges::count_if(expected, [](const Object& it) { return it.z > 1; }) > 3);
        CHECK(difference(expected, studio.program_finds("depth.png", Studio::settings(more))) < json_rounding);
        for (const Layout& layout : layouts)
            CHECK(difference(detector.detect(RelaidPair(studio, layout).frame()), expected) == 0);
    }

    Detector detector = studio.open();
    const auto colour = studio.image("colour.png"), depth = studio.image("depth.png");
    const Relaid grey(*colour, DUSKNET_GREY), repeated(grey.image, DUSKNET_RGB);
    CHECK(difference(detector.detect(grey.image, *depth), detector.detect(repeated.image, *depth)) == 0);
    Image mislabelled = *colour;
    mislabelled.format = DUSKNET_BGR;
    CHECK(difference(detector.detect(mislabelled, *depth), detector.detect(*colour, *depth)) > 1e-3);
}

TEST_CASE("the library takes a right image, disparity, a second image and unregistered depth as the program does") {
    struct Row {
        const char *network, *file;
        Image Frame::*part;
        Settings settings;
    };
    const Scratch cameras;
    const std::string calibration =
        cameras.write("c.yml",
                      "K_colour: [70,0,39.5,0,70,29.5,0,0,1]\nK_depth: [60,0,39.5,0,60,29.5,0,0,1]\n"
                      "R: [1,0,0,0,1,0,0,0,1]\nT: [-0.05,0,0]\n");
    for (const auto& [network, file, part, more] :
         std::vector<Row>{{"source=depth", "right.png", &Frame::right, {"baseline=0.3", "disparities=16"}},
                          {"source=disparity", "disparity.png", &Frame::disparity, {"baseline=0.3"}},
                          {"source=disparity", "depth.png", &Frame::depth, {"baseline=0.3"}},
                          {"source=image", "right.png", &Frame::image, {}},
                          {"source=first", "depth.png", &Frame::depth, {}},
                          {"source=depth", "depth.png", &Frame::depth, {"calibration=" + calibration}}}) {
        INFO(std::string(network), " from ", std::string(file));
        const Studio studio(network);
        const auto colour = studio.image("colour.png"), second = studio.image(file);
        Frame frame{*colour};
        frame.*part = *second;
        Settings flags = Studio::settings(more);
        flags.push_back("second=" + (part == &Frame::image ? "image" : Path(file).stem().string()));
        const Objects found = studio.open(more).detect(frame);
        CHECK(std::ranges::any_of(found, [](const Object& it) { return it.z > 1; }) == (part != &Frame::image));
        CHECK(difference(found, studio.program_finds(file, flags)) < json_rounding);
    }
}

TEST_CASE("a batch gives what its frames give alone, each with its own size and camera") {
    const Studio studio;
    Detector detector = studio.open({"batch=2"});
    const auto colour = studio.image("colour.png"), depth = studio.image("depth.png");
    std::vector<Frame> frames(3, {*colour, *depth});
    frames[1].colour.width = frames[1].depth.width = 72;
    frames[2].camera = {35, 35, 39.5F, 29.5F};
    const Objects all = detector.detect(frames);
    for (int i = 0; i < 3; ++i) CHECK(difference(of_frame(all, i), detector.detect(frames[i])) == 0);
    CHECK(difference(of_frame(all, 2), studio.open({"camera=35,35,39.5,29.5"}).detect(frames[0])) == 0);
    CHECK(difference(of_frame(all, 2), of_frame(all, 0)) > 0.1);
    CHECK(detector.detect(std::vector<Frame>()).empty());
    frames[1].depth = {};
    CHECK_MENTIONS(refusal([&] { detector.detect(frames); }), "frames[1]: depth: is missing");
}

TEST_CASE("a wrong image is refused by its name, and the detector goes on working") {
    const Studio studio;
    Detector detector = studio.open();
    const auto colour = studio.image("colour.png"), depth = studio.image("depth.png");
    const Objects expected = detector.detect(*colour, *depth);
    const std::pair<const char*, void (*)(Frame&)> rows[] = {
        {"colour: is missing", [](Frame& it) { it.colour = {}; }},
        {"colour: its data is a null pointer", [](Frame& it) { it.colour.data = nullptr; }},
        {"colour: is 0x60", [](Frame& it) { it.colour.width = 0; }},
        {"depth: is 80x-60", [](Frame& it) { it.depth.height = -60; }},
        {"colour: is 65536x65536", [](Frame& it) { it.colour.width = it.colour.height = 1 << 16; }},
        {"colour: its format is 0", [](Frame& it) { it.colour.format = 0; }},
        {"colour: its stride is 80, but a row has 240 bytes", [](Frame& it) { it.colour.stride = 80; }},
        {"depth: its stride is", [](Frame& it) { it.depth.stride = INT64_MIN; }},
        {"depth: its address and its stride must be multiples of 2", [](Frame& it) { it.depth.stride = 161; }},
        {"colour: has one 16-bit or float channel", [](Frame& it) { std::swap(it.colour, it.depth); }},
        {"depth: has 8-bit pixels", [](Frame& it) { it.depth = it.colour; }},
        {"colour is 80x60 and depth is 80x30", [](Frame& it) { it.depth.height = 30; }},
        {"give only one of them", [](Frame& it) { it.right = it.colour; }},
        {"disparity: turning disparity into depth needs", [](Frame& it) { std::swap(it.depth, it.disparity); }},
        {"depth: depth_scale=1 puts the median reading at 5000 m", [](Frame& it) { it.depth_scale = 1; }},
        {"depth_scale: is nan", [](Frame& it) { it.depth_scale = NAN; }},
        {"camera: needs finite numbers", [](Frame& it) { it.camera.cx = 1; }},
        {"camera= seems to be for another image size",
         [](Frame& it) {
             it.camera = dusknet_camera{600, 600, 320, 240};
         }},
        {"depth: is in a GPU's memory, but this detector runs on the CPU", [](Frame& it) { it.depth.on_device = 1; }},
    };
    for (const auto& row : rows) {
        Frame frame{*colour, *depth};
        row.second(frame);
        CHECK_MENTIONS(refusal([&] { detector.detect(frame); }), row.first);
    }
    CHECK(difference(detector.detect(*colour, *depth), expected) == 0);

    Detector unscaled(studio / "cfg/people.cfg", studio / "weights/people.weights", {"nogpu"});
    CHECK_MENTIONS(refusal([&] { unscaled.detect(*colour, *depth); }), "depth: holds whole numbers, so depth_scale");
}

TEST_CASE("null pointers, wrong settings and wrong files are returned as errors") {
    const Studio studio;
    const std::string cfg = studio / "cfg/people.cfg", weights = studio / "weights/people.weights";
    const auto text = [](dusknet_status status) { return std::string(status == DUSKNET_ERROR ? dusknet_error() : ""); };
    dusknet_detector* detector = nullptr;
    dusknet_object unused{}, *objects = &unused;
    dusknet_image* image = nullptr;
    char* json = nullptr;
    size_t count = 1;
    const Frame frame{};
    CHECK(text(dusknet_open(cfg.c_str(), weights.c_str(), nullptr, nullptr)) == "detector: is a null pointer");
    CHECK_MENTIONS(text(dusknet_open(cfg.c_str(), nullptr, nullptr, &detector)), "weights: is missing");
    CHECK(text(dusknet_detect(nullptr, &frame, 1, &objects, &count)) == "detector: is a null pointer");
    CHECK((objects == nullptr && count == 0));
    CHECK(text(dusknet_detect(nullptr, nullptr, 1, &objects, &count)) == "frames: is a null pointer");
    CHECK(text(dusknet_detect(nullptr, &frame, 1, nullptr, &count)) == "objects: is a null pointer");
    CHECK(text(dusknet_detect(nullptr, &frame, 1, &objects, nullptr)) == "object_count: is a null pointer");
    CHECK(text(dusknet_read_image(nullptr, &image)) == "path: is a null pointer");
    CHECK(text(dusknet_fill(nullptr, &frame, &image)) == "rig: is a null pointer");
    CHECK(text(dusknet_stereo(nullptr, nullptr, &image)) == "frame: is a null pointer");
    CHECK(text(dusknet_evaluate(nullptr, nullptr, nullptr, nullptr, &json)) == "data: is a null pointer");
    CHECK(text(dusknet_train(nullptr, cfg.c_str(), nullptr, nullptr, nullptr, nullptr, &json)) ==
          "data: is a null pointer");
    CHECK((dusknet_class_name(nullptr, 0) == nullptr && studio.open().class_name(1) == nullptr));
    dusknet_close(nullptr), dusknet_close_rig(nullptr), dusknet_free(nullptr), dusknet_free_image(nullptr);

    CHECK_MENTIONS(refusal([&] { studio.open({"tresh=0.5"}); }), "no setting \"tresh\"; did you mean \"thresh\"?");
    CHECK_MENTIONS(refusal([&] { studio.open({"gpu=99"}, true); }), "GPU 99");
    CHECK_MENTIONS(refusal([&] { studio.open({"thresh=2"}); }), "thresh=2 must be at most 1");
    CHECK_MENTIONS(refusal([&] { studio.open({"camera=1,2"}); }), "camera needs the numbers fx,fy,cx,cy");
    CHECK_MENTIONS(refusal([&] { Detector(cfg, studio.write("cut.weights", read_file(weights).substr(0, 99))); }),
                   "cut.weights");
}

TEST_CASE("detectors on several threads give the same results, and leave the caller's thread count alone") {
    const Studio studio;
    const RelaidPair pair(studio, layouts[2]);
    Detector shared = studio.open();
    const Objects expected = shared.detect(pair.frame());
    std::vector<double> differences(3);
    std::vector<std::jthread> threads;
    threads.reserve(differences.size());
    for (double& total : differences)
        threads.emplace_back([&] {
            omp_set_num_threads(5);
            Detector own = studio.open({"threads=2"});
            for (Detector* detector : {&own, &shared, &own, &shared})
                total += difference(detector->detect(pair.frame()), expected);
            total += std::abs(omp_get_max_threads() - 5);
        });
    threads.clear();
    CHECK(differences == std::vector<double>(3));
}

TEST_CASE("memory stays flat over 10,000 calls and 100 loads of the library's detector") {
    const Studio studio;
    const auto colour = studio.image("colour.png"), depth = studio.image("depth.png");
    const auto growth = [](int times, const std::function<void()>& work) {
        for (int i = 0; i < 10; ++i) work();
        const size_t before = heap_bytes();
        for (int i = 0; i < times; ++i) work();
        return std::max(heap_bytes(), before) - before;
    };
    const Object best = std::ranges::max(studio.open().detect(*colour, *depth), {}, &Object::score);
    const Settings few{"thresh=" + std::to_string(best.score - 1e-4)};
    Detector detector = studio.open(few);
    REQUIRE(!detector.detect(*colour, *depth).empty());
    // malloc's caches of freed blocks count as held. A leak of the smallest block each time would be 320,000 bytes.
    CHECK(growth(10'000, [&] { detector.detect(*colour, *depth); }) < 32'000);
    CHECK(growth(100, [&] { studio.open(few).detect(*colour, *depth); }) < 32'000);
}

TEST_CASE("C++ trains, stops with a checkpoint when its callback throws, evaluates and uses the depth tools") {
    const Studio studio;
    const std::string cfg = studio / "cfg/people.cfg";
    studio.write("list.txt", "colour.png depth.png\n");
    studio.write("colour.txt", "0 0.5 0.5 0.3 0.5\n");
    const std::string data = studio.write("a.data", "train=list.txt\nvalid=list.txt\ndepth_scale=1000\n");
    const Settings settings{"nogpu", "threads=1", "iterations=4", "backup=" + (studio / "backup").string()};
    std::vector<int> steps;
    const auto note = [&](const Progress& progress) {
        steps.push_back(progress.step);
        if (progress.step == 2) throw std::out_of_range("enough");
        return true;
    };
    CHECK_THROWS_AS(train(data, cfg, "", settings, note), std::out_of_range);
    const std::string last = studio / "backup/people_last.weights";
    CHECK(train(data, cfg, last, settings, note) == last);
    CHECK(steps == std::vector{1, 2, 3, 4});
    CHECK_MENTIONS(evaluate(data, cfg, last, {"nogpu", "threads=1"}), "\"map\"");

    const auto colour = studio.image("colour.png"), depth = studio.image("depth.png");
    Rig rig({"depth_scale=1000", "nogpu"});
    const OwnedImage filled = rig.fill({*colour, *depth});
    CHECK(static_cast<const float*>(filled->data)[25 * 80 + 35] == doctest::Approx(2).epsilon(0.05));
    CHECK(rig.hha({.depth = *depth})->format == DUSKNET_RGB);
    CHECK_MENTIONS(refusal([&] { rig.stereo({*colour}); }), "right: is missing");
    CHECK_MENTIONS(refusal([&] { rig.register_depth({.depth = *depth}); }), "registration needs calibration=");
}

TEST_CASE("the GPU reads every layout alike, from host or device memory" * doctest::test_suite("gpu")) {
    if (!has_gpu()) return;
    const Studio studio;
    Detector detector = studio.open({"precision=fp32", "batch=4"}, true);
    const RelaidPair plain(studio, layouts[0]), gapped(studio, layouts[2]);
    RelaidPair plain_there(studio, layouts[0]), turned_there(studio, layouts[5]);
    const std::vector memory{move_to_gpu(plain_there.colour), move_to_gpu(plain_there.depth),
                             move_to_gpu(turned_there.colour), move_to_gpu(turned_there.depth)};
    const Objects all = detector.detect({plain.frame(), gapped.frame(), plain_there.frame(), turned_there.frame()});
    CHECK(difference(of_frame(all, 0), studio.open().detect(plain.frame())) < 0.02);
    for (int i = 1; i < 4; ++i) CHECK(difference(of_frame(all, i), of_frame(all, 0)) < 1e-4);

    Frame wrong = plain.frame();
    wrong.depth.on_device = 1;
    CHECK_MENTIONS(refusal([&] { detector.detect(wrong); }), "depth: is said to be on the device");
    wrong = plain_there.frame();
    wrong.depth_scale = 1000;
    CHECK_MENTIONS(refusal([&] { detector.detect(wrong); }), "depth: depth_scale=1000 puts the median");
}

}  // namespace dusknet::test
