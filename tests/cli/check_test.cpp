#include <fmt/core.h>

#include "cli/seer.h"
#include "cpu/pixels/renderer.h"
#include "dataset/alignment.h"
#include "dataset/synth.h"
#include "support/cases.h"
#include "train/project.h"

namespace dusknet::test {
namespace {

TEST_CASE("detector check counts classes, sizes and missing depth") {
    const Seer seer;
    seer.write("a.cfg", cfg_text("[net] width=100 height=50 [input] [avgpool] [conv] filters=7 "
                                 "[yolo] anchors=10,10,50,25 mask=1 classes=2"));
    seer.write("train.txt", "set/rgb/1.png\nset/rgb/3.png");
    seer.write("set/labels/1.txt", "0 0.5 0.5 0.5 0.5\n0 0.5 0.5 0.5 0.5\n0 0.5 0.5 0.02 0.04");
    seer.write("set/depth/2.png", "P2 4 3 65535 0 0 0 900 900 900 900 900 900 900 900 900\n");
    const Outcome outcome = seer.shell("dusknet detector check set/a.data a.cfg -train train.txt -nogpu");
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    for (const char* part :
         {"train.txt: 2 images (0 without objects), 4 boxes (1 clipped to the image)",
          "missing depth: 8.3% of pixels; at most 25.0%, for set/rgb/2.png", "      0        4        5  person\n",
          "  width      2.0     2.0    15.0    50.0    50.0\n", "    50,  25        2\n",
          "1 of 4 boxes overlap no anchor", "2 boxes suit the anchor 10,10 best, which is in no layer's mask",
          "no box to train on; the first is other", "1 of 2 images have the same box twice",
          "2 of 3 validation images are also trained on", "No problems found"})
        CHECK_MENTIONS(outcome.out, part);
}

TEST_CASE("detector check lists every problem of the names, the lists and the labels") {
    const Seer seer;
    std::string labels;
    for (int i = 0; i < 50; ++i) labels += "15 0.5 0.5 0.1 0.1\n";
    seer.write("set/labels/1.txt", labels);
    seer.write("set/depth/2.png", "");
    seer.write("set/a.names", "person");
    const Outcome outcome = seer.shell("dusknet detector check set/a.data a.cfg -train gone.txt -nogpu");
    CHECK(outcome.status == 1);
    CHECK_MENTIONS(outcome.err, "has 53 problems");
    for (const char* part :
         {"has 1 names", "gone.txt: cannot open", "1.txt:50: has class 15", "2.png: the file is empty"})
        CHECK_MENTIONS(outcome.out, part);
}

// Sixteen made-up scenes, lit and dark, in which image i has the depth of scene partner(i), moved right and down.
std::string misalignment(const std::function<int(int)>& partner, int right = 0, int down = 0) {
    static const std::vector<Scene> scenes = [] {
        std::vector<Scene> all(16);
        for (int i = 0; i < 16; ++i)
            all[i] = render_scene(*cpu::make_renderer(), Random(i),
                                  {.width = 128,
                                   .height = 96,
                                   .dark = i % 4 == 0 ? 1.0F : 0.0F,
                                   .crowded = 0,
                                   .empty = 0,
                                   .simple = true});
        return all;
    }();
    std::vector<Sketch> run;
    for (int i = 0; i < 16; ++i) {
        Frame frame{scenes[i].frame.colour, DepthMap(128, 96, 1)};
        for (int y = down; y < 96; ++y)
            std::copy_n(scenes[partner(i) % 16].frame.depth.at(0, y - down), 128 - right, frame.depth.at(right, y));
        run.push_back(*sketch_of(frame, scenes[i].labels, std::to_string(i)));
    }
    std::string text;
    for (const std::string& finding : find_misalignment(run)) text += finding + "\n";
    return text;
}

TEST_CASE("misalignment: shifted, late, shuffled and swapped depth are told apart") {
    CHECK(misalignment(std::identity()).empty());
    CHECK(misalignment(std::identity(), 2, 1).empty());
    CHECK_MENTIONS(misalignment(std::identity(), 8, 5), "about 8 pixels to the right and 5 down");
    CHECK_MENTIONS(misalignment([](int i) { return i + 1; }), "the depth 1 place earlier in the list");
    CHECK_MENTIONS(misalignment([](int i) { return 7 * i + 5; }), "are the files paired wrongly?");

    // One swap leaves little evidence in some scenes. Most must be caught, and no other image blamed.
    int caught = 0, both_named = 0;
    for (int a = 0; a < 13; ++a) {
        const int b = a + 3;
        const std::string text = misalignment([=](int i) { return i == a || i == b ? a + b - i : i; });
        const auto stray = [](int image, int map) {
            return fmt::format("{}: fits the depth of {} far better than its own\n", image, map);
        };
        const std::string both = stray(a, b) + stray(b, a);
        CHECK_MESSAGE((text.empty() || text == stray(a, b) || text == stray(b, a) || text == both), text);
        caught += text.empty() ? 0 : 1;
        both_named += text == both ? 1 : 0;
    }
    CHECK(caught >= 9);
    CHECK(both_named >= 3);
}

TEST_CASE("misalignment fails the check, and training warns of it before its first step") {
    const Project project;
    project.write("data/train.txt", [] {
        std::string list;
        for (int i = 0; i < 9; ++i) list += fmt::format("rgb/{:05}.jpg depth/{:05}.png\n", i, i + 1);
        return list;
    }());
    const Outcome check = run_shell(project.path(), "dusknet detector check data/synth.data net.cfg");
    CHECK(check.status == 1);
    CHECK_MENTIONS(check.out, "00008.jpg look misaligned");
    CHECK_MENTIONS(project.train("a", "-iterations 1 -mjpeg_port 8090").err, "warning: data/rgb/00000.jpg to ");
}

TEST_CASE("misalignment: real sets raise no alarm until their depth is shuffled") {
    for (const auto& [folder, list] : {std::pair("tunnel", "train.txt"), std::pair("rooms", "valid.txt")}) {
        const auto root = shared(Path("data") / folder);
        if (!root) return;
        const Project project;
        const std::string check = fmt::format("dusknet detector check '{0}/{1}.data' net.cfg", root->string(), folder);
        CHECK_MENTIONS(run_shell(project.path(), check).out, "No problems found");
        const std::string shuffle = fmt::format(
            "ln -s '{0}'/{{rgb,depth,labels}} . && cut -d' ' -f2 '{0}/{1}' | shuf --random-source=<(tail -c 999 "
            "data/depth/00000.png) | "
            "paste <(cut -d' ' -f1 '{0}/{1}') - | head -40 >mixed.txt && ",
            root->string(), list);
        CHECK_MENTIONS(run_shell(project.path(), shuffle + check + " -train mixed.txt -valid mixed.txt").out,
                       "look misaligned");
    }
}

}  // namespace
}  // namespace dusknet::test
