// Slips that would give wrong metres or lose a file, each beside the valid input that is most like it.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "core/text.h"
#include "dataset/data_file.h"
#include "io/image_file.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

constexpr int width = 80, height = 60;

template <class T>
Image<T> photograph(int channels) {
    Image<T> image(width, height, channels);
    std::minstd_rand random(std::minstd_rand::default_seed + channels);
    for (T& sample : image.pixels) sample = static_cast<T>(random());
    return image;
}

// rgb/1.png, and depth/1.png with a wall at 2000 units and a small hole.
struct Desk : Scratch {
    Image<uint16_t> wall{width, height, 1, 2000};

    Desk() {
        std::fill_n(wall.at(10, 10), 8, 0);
        for (const char* name : {"rgb", "depth"}) prepare_folder(*this / name);
        write_png(*this / "rgb/1.png", photograph<uint8_t>(3));
        write_png(*this / "depth/1.png", wall);
    }

    Outcome run(std::string_view line) const {
        const auto words = split(line, " ");
        std::vector<std::string> arguments(words.begin(), words.end());
        arguments.insert(arguments.end(), {"-nogpu", "-threads", "1", "-seed", "1"});
        return run_dusknet(path(), arguments);
    }
    Outcome accepted(std::string_view line) const {
        Outcome outcome = run(line);
        CHECK_MESSAGE(outcome.status == 0, line, ": ", outcome.err);
        return outcome;
    }
    std::string refusal(std::string_view line) const {
        const Outcome outcome = run(line);
        CHECK_MESSAGE(outcome.status == 1, line);
        return outcome.err;
    }
    void write_floats(const Path& name, const std::vector<float>& values) const {
        write(name, fmt::format("Pf\n{} {}\n-1\n", width, height) +
                        std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)));
    }
};

// With an untrained colour model of one box.
struct ColourModel : Desk {
    const std::string test = "detector test a.data a.cfg backup/a_final.weights -thresh 1e-6 ";

    ColourModel() {
        write("a.cfg",
              "[net]\nwidth=32\nheight=32\nchannels=3\nbatch=1\nmax_batches=1\n[avgpool]\n[convolutional]\nfilters=6\n"
              "size=1\nactivation=linear\n[yolo]\nanchors=16,16\nclasses=1\n");
        write("a.data", "names=a.names\ntrain=list.txt\nvalid=list.txt\ncalibration=camera.json\n");
        write("a.names", "person\n");
        write("list.txt", "rgb/1.png\n");
        write("labels/1.txt", "0 0.5 0.5 0.5 0.5\n");
        write("camera.json", R"({"fx": 70, "fy": 70, "cx": 39.5, "cy": 29.5})");
        accepted("detector train a.data a.cfg");
    }
};

TEST_CASE("mistakes: camera= for another size is refused, and one that is off centre has a way in") {
    const Desk desk;
    const std::string cloud = "depth cloud depth/1.png -depth_scale 1000 -out c.ply ";
    for (const char* camera : {"35,35,19.5,14.5", "140,140,79.5,59.5", "70,70,0,0", "70,70,39.5,10"})
        CHECK_MENTIONS(desk.refusal(cloud + "-camera " + camera), "another image size");
    for (const char* camera : {"0.65,0.95,0.5,0.5", "3.6,3.6,39.5,29.5"})
        CHECK_MENTIONS(desk.refusal(cloud + "-camera " + camera), "is in pixels");
    desk.accepted(cloud + "-camera 70,70,47,24");

    const std::string advice = desk.refusal(cloud + "-camera 70,70,12,5");
    desk.write("crop.json", advice.substr(advice.find('{')));
    desk.accepted(cloud + "-calibration crop.json");
}

TEST_CASE("mistakes: 65535 is no reading in 16-bit depth alone") {
    const Desk desk;
    Image<uint16_t> map(2, 1, 1);
    map.pixels = {65534, 65535};
    write_png(desk / "far.png", map);
    CHECK(read_depth(desk / "far.png", {1000}).pixels == std::vector{65.534F, no_reading});
    CHECK(read_disparity(desk / "far.png").pixels[1] == 65535.F / 256);
    desk.write_floats("far.pfm", std::vector(size_t{width} * height, 65535.F));
    CHECK(read_depth(desk / "far.pfm", {1000}).pixels[0] == 65.535F);
}

TEST_CASE("mistakes: depth fill keeps one scale, and its mask may have another") {
    const Desk desk;
    const std::string fill = "depth fill rgb/1.png -out f.png ";
    CHECK_MENTIONS(desk.accepted(fill + "depth/1.png -depth_scale 100").out, ": 100 units");
    CHECK_MENTIONS(desk.accepted(fill + "depth/1.png -second disparity -camera 70,70,40,30 -baseline 0.5").out,
                   ": 256 units");

    std::vector metres(size_t{width} * height, 2.F);
    metres[width / 2] = 700;
    metres[width * height / 2] = 0;
    desk.write_floats("raw.pfm", metres);
    const Outcome outcome = desk.accepted(fill + "raw.pfm");
    CHECK_MENTIONS(outcome.out, ": 1000 units");
    CHECK_MENTIONS(outcome.err, "beyond 65.5");
    const DepthMap filled = read_depth(desk / "f.png", {1000});
    CHECK(std::ranges::count(filled.pixels, no_reading) == 1);
    CHECK(std::ranges::max(filled.pixels) == 2);

    desk.accepted("depth hha f.png -mask raw.pfm -depth_scale 1000 -out h.png");
    CHECK(*read_colour(desk / "h.png").at(40, 30) == 155);
}

TEST_CASE("mistakes: one file twice, and files in the wrong order") {
    const Desk desk;
    const std::string fill = "depth fill -depth_scale 1000 -out f.png ";
    CHECK_MENTIONS(desk.refusal(fill + "depth/1.png ./depth/1.png"), "given twice");
    write_png(desk / "rgbd.png", Image<uint16_t>(width, height, 4, 2000));
    desk.accepted(fill + "rgbd.png rgbd.png");

    write_png(desk / "grey8.png", photograph<uint8_t>(1));
    write_png(desk / "grey16.png", photograph<uint16_t>(1));
    write_png(desk / "rgb16.png", photograph<uint16_t>(3));
    write_png(desk / "wall.png", desk.wall);
    for (const std::string picture : {"grey8.png", "grey16.png", "rgb16.png"}) {
        CHECK_MENTIONS(desk.refusal(fmt::format("{} wall.png {}", fill, picture)), "wrong order");
        desk.accepted(fmt::format("{} {} wall.png", fill, picture));
    }
    CHECK_MENTIONS(desk.refusal("depth register wall.png rgb/1.png -calibration c.yml -out r.png"), "wrong order");
    write_png(desk / "wall8.png", Image<uint8_t>(width, height, 1, 51));
    desk.accepted("depth fill grey16.png wall8.png -depth_scale 25.5 -out f.png");

    write_png(desk / "left.png", photograph<uint8_t>(1));
    write_image(desk / "copy.jpg", read_colour(desk / "left.png"));
    for (const char* right : {"left.png", "copy.jpg"})
        CHECK_MENTIONS(desk.refusal(fmt::format("depth stereo left.png {} -out d.png", right)), "the same image");
}

TEST_CASE("mistakes: a colour model says why it gives no distances") {
    const ColourModel desk;
    CHECK_MENTIONS(desk.accepted(desk.test + "rgb/1.png").err, "needs depth_scale=");
    CHECK_MENTIONS(desk.accepted(desk.test + "rgb").err, "needs depth_scale=");
    CHECK_MENTIONS(desk.accepted(desk.test + "rgb/1.png depth/1.png -second disparity").err, "baseline=");

    const std::string scaled = desk.test + "-depth_scale 1000 ";
    CHECK(desk.accepted(scaled + "rgb/1.png").err.find("warning") == std::string::npos);
    write_png(desk / "rgb/2.png", photograph<uint16_t>(1));
    const std::string lone = desk.accepted(scaled + "rgb/2.png").err;
    CHECK_MENTIONS(lone, "rgb/2.png: it has no partner");
    CHECK(lone.find("looks like") == std::string::npos);
    write_png(desk / "wall.png", desk.wall);
    CHECK_MENTIONS(desk.accepted(scaled + "wall.png").err, "looks like a depth map");
}

TEST_CASE("mistakes: no output replaces a file that the .data names") {
    const ColourModel desk;
    for (const std::string file : {"a.names", "list.txt", "./camera.json"}) {
        const std::string before = read_file(desk / file);
        CHECK_MENTIONS(desk.refusal(desk.test + "rgb/1.png -out " + file), "inputs");
        CHECK(read_file(desk / file) == before);
    }
    CHECK_MENTIONS(desk.refusal("detector map a.data a.cfg backup/a_final.weights -out list.txt"), "inputs");
    CHECK_MENTIONS(desk.refusal(desk.test + "rgb -picture rgb/1.png"), "inputs");
    CHECK_MENTIONS(desk.refusal("depth cloud depth/1.png -calibration camera.json -out camera.json"), "inputs");
    CHECK_MENTIONS(desk.refusal("partial a.cfg backup/a_final.weights a.cfg 2"), "inputs");
    desk.accepted("partial a.cfg backup/a_final.weights a.part 2");
    for (int again = 0; again < 2; ++again) desk.accepted(desk.test + "rgb -out rgb/r.json");
}

TEST_CASE("mistakes: output folders count from the working directory, whichever folders exist") {
    const Scratch folder;
    for (const char* name : {"kept/weights", "scores"}) prepare_folder(folder / name);
    const DataFile data = read_data_file(folder.write("a.data", "backup=kept\\weights\nresults=scores\n"));
    CHECK(data.backup == "kept/weights");
    CHECK(data.results == "scores");
}

}  // namespace
}  // namespace dusknet::test
