#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "cli/seer.h"
#include "core/text.h"
#include "io/depth_file.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

using doctest::Approx;
using nlohmann::json;
using Project = test::Seer;
using Words = std::vector<std::string>;

json read_json(const Path& path) { return json::parse(read_file(path)); }

TEST_CASE("detector test gives a pair's objects as lines, JSON and a picture") {
    const Project project;
    const auto outcome =
        project.run("test", {"set/rgb/2.png", "set/depth/2.png", "-ext_output", "-dont_show", "-out", "r.json"});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(outcome.err.starts_with("CPU"));
    CHECK(outcome.out.starts_with("set/rgb/2.png: Predicted in "));
    CHECK_MENTIONS(outcome.out,
                   " milli-seconds.\nperson: 60%\t(left_x:   20   top_y:   15   width:   40   height:   30)"
                   "\tdistance: 2.00 m   (x: 0.40   y: 0.00   z: 2.00)\n");
    CHECK(read_json(project / "r.json") == json::parse(R"([{"frame_id": 1, "filename": "set/rgb/2.png", "objects": [
        {"class_id": 0, "name": "person", "confidence": 0.6, "distance": 2, "position": {"x": 0.4, "y": 0, "z": 2},
         "relative_coordinates": {"center_x": 0.5, "center_y": 0.5, "width": 0.5, "height": 0.5}}]}])"));
    CHECK(read_colour(project / "predictions.jpg").width == 80);

    CHECK(project.run("test", {"set/rgb/2.png", "-show_depth", "-picture", "both.png"}).status == 0);
    const ColourImage both = read_colour(project / "both.png");
    REQUIRE(both.width == 160);
    CHECK(*both.at(20, 40) != 90);
    CHECK(*both.at(20, 40) == *both.at(100, 40));
    CHECK(project.run("test", {"set/rgb/2.png", "-thresh", "0.7"}).out.find("person") == std::string::npos);
}

TEST_CASE("detector test carries on past a bad image, names it and fails") {
    const Project project;
    project.write("set/rgb/2.png", read_file(project / "set/rgb/2.png").substr(0, 60));
    const auto outcome =
        project.run("test", {"-out", "r.json", "-pictures", "all"},
                    "\xEF\xBB\xBFset/rgb/1.png \r\n\r\nrgb/2.png\r\ngone.png\r\nrgb/3.png\tdepth/3.png");
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, "rgb/2.png: the image is damaged");
    CHECK_MENTIONS(outcome.err, "standard input:4: gone.png: there is no such file");
    CHECK(project.distances() == std::vector{1.0, 3.0});
    CHECK(read_json(project / "r.json")[1]["frame_id"] == 4);
    CHECK(read_colour(project / "all/000004_3.jpg").width == 80);

    CHECK(project.run("test", {"gone.png", "-out", "r.json"}).status == 1);
    CHECK(project.distances().size() == 2);
    CHECK_MENTIONS(project.run("test", {}).err, "no image was given");
    CHECK_MENTIONS(project.run("test", {"set/rgb/1.png", "-out", "a.weights"}).err, "one of the command's inputs");
    CHECK_MENTIONS(project.run("test", {"set/rgb/1.png", "-out", "drawn.jpg"}).err, "test draws with -picture");
}

TEST_CASE("detector test answers a piped line before the next one comes") {
    const Project project;
    // The second line is sent only once the first answer has come back through a named pipe.
    const std::string script = fmt::format(
        "cd '{}' && mkfifo back && {{ echo rgb/1.png; read -r first <&3; echo rgb/3.png; exec cat <&3 >rest; }} 3<back "
        "| timeout 20 '{}' detector test set/a.data a.cfg a.weights -nogpu -out r.json >back 2>err",
        project.path().string(), test::program().string());
    CHECK(std::system(script.c_str()) == 0);
    CHECK(project.distances() == std::vector{1.0, 3.0});
}

TEST_CASE("detector test takes folders, and reports the unpaired") {
    const Project project;
    CHECK(project.run("test", {"set/valid.txt", "-out", "r.json"}).status == 0);
    CHECK(project.distances() == std::vector{1.0, 2.0, 3.0});

    std::filesystem::remove(project / "set/rgb/2.png");
    const auto spare_depth = project.run("test", {"set/rgb", "set/depth", "-out", "r.json"});
    CHECK(spare_depth.status == 0);
    CHECK_MENTIONS(spare_depth.err, "1 of 3 frames are unpaired, and left out: 2.png");
    CHECK(project.distances() == std::vector{1.0, 3.0});

    std::filesystem::remove(project / "set/depth/1.png");
    CHECK(project.run("test", {"set", "-out", "r.json"}).status == 1);
    CHECK(project.distances() == std::vector{3.0});
}

TEST_CASE("detector test looks in the working directory first, and says when that matters") {
    const Project project;
    project.write("a.names", "stranger\nother");
    const auto outcome = project.run("test", {"set/rgb/1.png"});
    CHECK_MENTIONS(outcome.out, "stranger: 60%");
    CHECK_MENTIONS(outcome.err, "run from elsewhere to use set/a.names");
}

TEST_CASE("detector test keeps names as text") {
    const Project project;
    const std::string name = R"(a "piéton" \ {0} %s)", file = R"(set/a "b" \c.png)";
    project.write("set/a.names", name + "\nother");
    std::filesystem::copy(project / "set/rgb/1.png", project / file);
    REQUIRE(project.run("test", {file, "set/depth/1.png", "-out", "r.json"}).status == 0);
    CHECK(read_json(project / "r.json")[0]["filename"] == file);
    CHECK(read_json(project / "r.json")[0]["objects"][0]["name"] == name);

    project.write("set/a.names", "dont_show_person\nother");
    CHECK(project.run("test", {"set/rgb/1.png"}).out.find("person") == std::string::npos);
}

TEST_CASE("detector test gives distances from any model, and none without readings") {
    for (const char* inputs : {"", "source=depth encoding=inverse"}) {
        const Project project(inputs);
        write_depth(project / "set/depth/3.png", DepthMap(80, 60, 1));
        CHECK(project.run("test", {"-out", "r.json"}, "rgb/1.png\nrgb/1.png depth/2.png\nrgb/3.png").status == 0);
        CHECK(project.distances() == std::vector{1.0, 2.0, 0.0});
    }
}

TEST_CASE("detector map prints Darknet's lines and saves the figures") {
    const Project project;
    const auto outcome = project.run("map", {"-out", "m.json"});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK_MENTIONS(outcome.err, "3 images (0 without objects), 3 boxes (1 clipped to the image)");
    CHECK_MENTIONS(outcome.out, "class_id = 0, name = person, ap = 66.67%   \t (TP = 2, FP = 1) \n");
    CHECK_MENTIONS(outcome.out, " for conf_thresh = 0.25, precision = 0.67, recall = 0.67, F1-score = 0.67 \n");
    CHECK_MENTIONS(outcome.out, " for conf_thresh = 0.25, TP = 2, FP = 1, FN = 1, average IoU = 66.67 % \n");
    CHECK_MENTIONS(outcome.out, "mean average precision (mAP@0.50) = 0.333333, or 33.33 %");
    const json figures = read_json(project / "m.json");
    for (const char* key : {"map", "fppi", "miss_rate", "log_average_miss_rate"})
        CHECK(figures[key] == Approx(1 / 3.0));
    for (const char* key : {"precision", "recall", "f1"}) CHECK(figures[key] == Approx(2 / 3.0));
    CHECK(figures["classes"][0]["ap"] == Approx(2 / 3.0));
    CHECK(figures["curves"]["recall"].size() == 3);
    CHECK_MENTIONS(project.run("map", {"-points", "11"}).out, "ap = 63.64%");

    project.write("hard.txt", "set/rgb/1.png\nset/rgb/1.png\nset/rgb/1.png");
    CHECK_MENTIONS(project.run("map", {"-difficult", "hard.txt"}).out, "(TP = 2, FP = 0)");

    project.write("set/depth/2.png", "");
    const auto damaged = project.run("map", {"-out", "m.json"});
    CHECK(damaged.status == 1);
    CHECK_MENTIONS(damaged.err, "depth/2.png: the file is empty");
    CHECK(read_json(project / "m.json") == figures);
}

TEST_CASE("detector map gives KITTI's table, where vans and DontCare regions are forgiven") {
    const Project project;
    CHECK_MENTIONS(project.run("map", {"-metric", "kitti"}).err, "needs a class named Car");
    project.write("set/a.names", "Car\nother");
    CHECK_MENTIONS(project.run("map", {"-metric", "kitti"}).err, "1.txt:1: has 5 fields, where a KITTI label has 15");

    // The car is 30 pixels high, so not easy, and its box overlaps the detection by 0.625.
    project.write("set/labels/1.txt", "Van 0 0 0 20 15 60 45 1 1 1 1 1 1 0");
    project.write("set/labels/2.txt", "DontCare -1 -1 -10 0 0 80 60 -1 -1 -1 -1000 -1000 -1000 -10");
    project.write("set/labels/3.txt", "Car 0 0 0 20 15 45 45 1 1 1 1 1 1 0");
    CHECK_MENTIONS(project.run("map", {"-metric", "kitti"}).out, "Car at IoU 0.70");
    CHECK_MENTIONS(project.run("map", {"-metric", "kitti"}).out, "moderate    0.00%    0.00%       1\n");
    REQUIRE(project.run("map", {"-metric", "kitti", "-iou_thresh", "0.5", "-out", "m.json"}).status == 0);
    const json figures = read_json(project / "m.json");
    CHECK(figures["classes"][0]["ap"] == Approx(1 / 3.0));
    CHECK(figures["kitti"][0]["easy"]["labels"] == 0);
    CHECK(figures["kitti"][0]["moderate"]["ap11"] == Approx(1 / 11.0));
}

TEST_CASE("detector valid writes VOC, COCO and KITTI result files") {
    const Project project;
    CHECK_MENTIONS(project.run("valid", {"-eval", "kitti", "-results", "set/labels"}).err, "holds the labels");
    std::filesystem::remove_all(project / "set/labels");

    REQUIRE(project.run("valid", {}).status == 0);
    CHECK(read_lines(project / "results/comp4_det_test_person.txt").at(2).text ==
          "3 0.600000 21.000000 16.000000 61.000000 46.000000");
    CHECK(read_file(project / "results/comp4_det_test_other.txt").empty());

    REQUIRE(project.run("valid", {"-eval", "coco"}).status == 0);
    json second = read_json(project / "results/coco_results.json")[1];
    CHECK(second["score"] == Approx(0.6).epsilon(1e-6));
    second.erase("score");
    CHECK(second == json::parse(R"({"image_id": 2, "category_id": 1, "bbox": [20, 15, 40, 30]})"));

    std::filesystem::rename(project / "set/rgb", project / "set/image_2");
    project.write("set/depth/2.png", "");
    CHECK(project.run("valid", {"-valid", "set/image_2"}).status == 1);
    CHECK(read_file(project / "results/3.txt") ==
          "person -1 -1 -10 20.00 15.00 60.00 45.00 -1 -1 -1 -1000 -1000 -1000 -10 0.600000\n");

    project.write("twice.txt", "set/image_2/1.png\nset/image_2/1.png");
    CHECK_MENTIONS(project.run("valid", {"-valid", "twice.txt"}).err, "would both be");
}

Words object_lines(const std::string& output) {
    Words lines;
    for (const Line& line : split_lines(output, "output"))
        if (line.text.find("(left_x") != std::string::npos) lines.push_back(line.text);
    return lines;
}

// A score of 0.375 +- 5e-6 prints as 37% or 38%, so a rounded number may differ by one.
bool is_same_line(const std::string& ours, const std::string& theirs) {
    return ours.size() == theirs.size() &&
           std::ranges::equal(split(ours, " %)"), split(theirs, " %)"), [](auto a, auto b) {
               return a == b || std::abs(parse_number(a).value_or(NAN) - parse_number(b).value_or(NAN)) <= 1;
           });
}

bool is_same_object(const json& ours, const json& theirs) {
    const auto near = [](const json& a, const json& b) { return std::abs(a.get<double>() - b.get<double>()) < 1e-4; };
    bool same = ours["name"] == theirs["name"] && near(ours["confidence"], theirs["confidence"]);
    for (const auto& [key, value] : theirs["relative_coordinates"].items())
        same = same && near(ours["relative_coordinates"][key], value);
    return same;
}

TEST_CASE("real Darknet models give Darknet's boxes and lines") {
    const auto root = test::shared("data/darknet");
    if (!root) return;
    const test::Scratch out;
    for (const auto& folder : std::filesystem::directory_iterator(*root / "models")) {
        for (const std::string fit : {"stretch", "letterbox"}) {
            const std::string model = (folder.path() / folder.path().filename()).string();
            CAPTURE(model);
            CAPTURE(fit);
            const json theirs = read_json(folder.path() / (fit + ".json"));
            std::string list;
            for (const json& frame : theirs) list += frame["filename"].get<std::string>() + "\n";
            const auto outcome = test::run_dusknet(
                *root,
                {"detector", "test", model + ".data", model + ".cfg", model + ".weights", "-nogpu", "-ext_output",
                 "-out", out / "r.json", "-picture", out / "p.jpg", fit == "stretch" ? "-dont_show" : "-letter_box"},
                list);
            REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
            CHECK(std::ranges::equal(object_lines(outcome.out),
                                     object_lines(read_file(folder.path() / (fit + ".stdout.txt"))), is_same_line));
            const json ours = read_json(out / "r.json");
            REQUIRE(ours.size() == theirs.size());
            for (size_t i = 0; i < ours.size(); ++i) {
                const json &found = ours[i]["objects"], &expected = theirs[i]["objects"];
                CHECK(
                    std::is_permutation(found.begin(), found.end(), expected.begin(), expected.end(), is_same_object));
            }
        }
    }
}

}  // namespace
}  // namespace dusknet
