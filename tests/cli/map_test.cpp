#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/seer.h"
#include "io/drawing.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

using doctest::Approx;
using nlohmann::json;
using test::Seer;

json figures_of(const Seer& seer, std::vector<std::string> flags) {
    flags.insert(flags.end(), {"-out", "m.json"});
    const auto outcome = seer.run("map", flags);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return json::parse(read_file(seer / "m.json"));
}

bool shows(const ColourImage& image, int x, int y, Rgb colour) {
    return Rgb{image.at(x, y)[0], image.at(x, y)[1], image.at(x, y)[2]} == colour;
}

// The seer finds the objects at 1 and 2 m. In the third pair it misses one on the wall, and has a false box at 3 m.
TEST_CASE("map: results by distance and by brightness") {
    const Seer seer;
    write_image(seer / "set/rgb/1.png", ColourImage(80, 60, 3, 10));
    const json figures = figures_of(seer, {});
    std::string bands;
    for (const json& band : figures["by_distance"])
        bands += json{band["from"], band["to"], band["tp"], band["fp"], band["fn"]}.dump();
    CHECK(bands == "[1,2,1,0,0][2,3,1,0,0][3,4,0,1,0][4,6,0,0,1]");
    bands.clear();
    for (const json& band : figures["by_brightness"]) bands += json{band["from"], band["images"], band["map"]}.dump();
    CHECK(bands == "[0,1,1][64,2,0.5]");
    CHECK(figures["best"]["f1"] == Approx(2 / 3.0));
    const std::string printed = seer.run("map", {}).out;
    CHECK_MENTIONS(printed, " 3 to 4              0       0       0       1      0.000       -       -\n");
    CHECK_MENTIONS(printed, "best F1 = 0.667 at -thresh 0.3");

    const Seer colour_only("");
    CHECK(figures_of(colour_only, {})["by_distance"].empty());
    CHECK(figures_of(colour_only, {"-distances"})["by_distance"] == figures["by_distance"]);
}

TEST_CASE("map: COCO's metric takes areas, crowds and the order of ids from the JSON") {
    const Seer seer;
    // Its three boxes score alike. By id they are a false positive, one in a crowd, and a hit with an IoU of 0.833.
    seer.write("set/set.json", R"({"categories": [{"id": 5, "name": "person"}], "images": [
        {"id": 10, "file_name": "1.png"}, {"id": 9, "file_name": "2.png"}, {"id": 8, "file_name": "3.png"}],
        "annotations": [{"image_id": 10, "category_id": 5, "bbox": [20, 15, 40, 36], "area": 900},
                        {"image_id": 9, "category_id": 5, "bbox": [0, 0, 80, 60], "iscrowd": 1}]})");
    const json figures = figures_of(seer, {"-metric", "coco", "-valid", "set/set.json"});
    CHECK(figures["map"] == Approx(0.35));
    CHECK(figures["coco"]["ap50"] == Approx(0.5));
    CHECK(figures["coco"]["ap_small"] == Approx(0.7));  // the false positive is of medium size
    CHECK(figures["coco"]["ap_medium"] == -1);
    CHECK(figures["classes"][1]["ap"] == -1);
    CHECK_MENTIONS(seer.run("map", {"-metric", "coco"}).out,
                   " Average Precision  (AP) @[ IoU=0.50      | area=   all | maxDets=100 ] = 0.663\n");
}

TEST_CASE("map: the worst frames show misses and false boxes on colour and depth") {
    const Seer seer;
    seer.write("worst/worst_2.png", "of an earlier run");
    seer.write("worst/notes.txt", "the user's");
    CHECK_MENTIONS(seer.run("map", {"-worst", "worst"}).out,
                   "worst/worst_1.png: 1 missed and 1 false in set/rgb/3.png");
    CHECK(!std::filesystem::exists(seer / "worst/worst_2.png"));
    CHECK(std::filesystem::exists(seer / "worst/notes.txt"));
    const ColourImage picture = read_colour(seer / "worst/worst_1.png");
    REQUIRE(picture.width == 2 * 480);
    for (const int left : {0, 480}) {
        CHECK(shows(picture, left + 120, picture.height - 180, {255, 140, 255}));
        CHECK(shows(picture, left + 71, picture.height - 360 + 50, {255, 90, 90}));
    }
    CHECK_MENTIONS(seer.run("map", {"-worst_count", "3"}).err, "needs -worst");
}

TEST_CASE("map: curves are drawn for one model, and for several from their files") {
    const Seer seer;
    REQUIRE(seer.run("map", {"-out", "a.json", "-chart", "a.png"}).status == 0);
    REQUIRE(seer.run("map", {"-out", "b.json", "-valid", "set/rgb", "-iou_thresh", "0", "-thresh", "0.7"}).status == 0);
    const auto plot = [&](const std::string& words) { return seer.shell("dusknet detector plot " + words); };
    REQUIRE(plot("b.json a.json").status == 0);
    // The threshold's dot, at a precision and recall of 2/3, has the colour of the model's place.
    CHECK(shows(read_colour(seer / "a.png"), 60 + 340, 500 - 304, {0, 114, 178}));
    CHECK(shows(read_colour(seer / "curves.png"), 60 + 340, 500 - 304, {213, 94, 0}));
    CHECK(plot("a.json -class other -labels 'a model' -out other.jpg").status == 0);
    CHECK_MENTIONS(plot("a.json -class preson").err, "did you mean \"person\"");
    CHECK_MENTIONS(plot("a.json b.json -labels one").err, "1 names for 2 files");
    CHECK_MENTIONS(plot("a.cfg").err, "a.cfg: is not what `detector map -out` writes");
    CHECK_MENTIONS(plot("a.json -out a.json").err, "one of the command's inputs");
}

TEST_CASE("map: what could only fail or mislead is refused before the run") {
    const Seer seer;
    const auto refusal = [&](const std::vector<std::string>& flags) {
        const auto outcome = seer.run("map", flags);
        CHECK(outcome.status == 1);
        CHECK(outcome.out.empty());
        return outcome.err;
    };
    CHECK_MENTIONS(refusal({"-chart", "a.svg"}), "ends in .png or .jpg");
    CHECK_MENTIONS(refusal({"-chart", "gone/a.png"}), "gone/a.png: cannot write it");
    CHECK_MENTIONS(refusal({"-metric", "kitti", "-valid", "@synth"}), "@synth has none");
}

TEST_CASE("plot: a threshold beyond the axis of false positives has no dot on its edge") {
    const test::Scratch folder;
    folder.write("a.json", R"({"iou_thresh": 0.5, "thresh": 0, "map": 0.5, "log_average_miss_rate": 0.9, "f1": 0.1,
        "precision": 0.05, "recall": 0.5, "fppi": 50,
        "curves": {"precision": [1, 0.1, 0.05], "recall": [0.1, 0.1, 0.5], "fppi": [0, 20, 50]}})");
    REQUIRE(test::run_dusknet(folder.path(), {"detector", "plot", "a.json"}).status == 0);
    const ColourImage page = read_colour(folder / "curves.png");
    CHECK(shows(page, 60 + 255, 500 - 23, {0, 114, 178}));
    for (int y = 80; y < 500; ++y) CHECK(!shows(page, 1170, y, {0, 114, 178}));
}

TEST_CASE("test -centres draws a dot in place of each box") {
    const Seer seer;
    REQUIRE(seer.run("test", {"set/rgb/2.png", "-centres", "-picture", "p.png"}).status == 0);
    const ColourImage picture = read_colour(seer / "p.png");
    CHECK(!shows(picture, 40, 30, {90, 90, 90}));
    CHECK(shows(picture, 20, 40, {90, 90, 90}));
}

}  // namespace
}  // namespace dusknet
