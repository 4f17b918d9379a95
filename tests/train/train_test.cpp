#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/seer.h"
#include "io/image_file.h"
#include "io/weights.h"
#include "support/cases.h"
#include "train/project.h"
#include "train/replica.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

double number_after(const std::string& text, const std::string& label) {
    const size_t place = text.rfind(label);
    REQUIRE_MESSAGE(place != std::string::npos, text);
    return std::stod(text.substr(place + label.size()));
}

}  // namespace

TEST_CASE("the demo of training learns to find people in pairs that it has not seen") {
    const Scratch folder;
    const Outcome outcome = run_shell(
        folder.path(), fmt::format("'{}' out -iterations 500", project_file("examples/train_demo.sh").string()));
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(number_after(outcome.out, "(mAP@0.50) = ") > 0.6);
    CHECK_MENTIONS(outcome.out, "out/predictions.jpg");
    CHECK(!read_colour(folder / "out/predictions.jpg").empty());
}

TEST_CASE("training shows its progress, and its mAP is that of the weights it saves") {
    const Project project("max_batches=200 ema_alpha=0.9");
    const Outcome outcome = project.train("new/folder", "-map -iou_thresh 0.3 -dont_show -show_imgs");
    REQUIRE(outcome.status == 0);
    CHECK_MENTIONS(outcome.err, "All 30 layers start from random weights");
    for (const char* part : {" 200: ", " avg loss, 0.010000 rate, ", " seconds, 800 images, 0.000000 hours left\n"})
        CHECK_MENTIONS(outcome.out, part);
    CHECK(!read_colour(project / "chart.png").empty());
    CHECK(!read_colour(project / "aug_0.jpg").empty());

    const auto map_of = [&](const std::string& name) {
        const std::string command = "dusknet detector map -iou_thresh 0.3 data/synth.data net.cfg new/folder/net_";
        return number_after(run_shell(project.path(), command + name + ".weights").out, "(mAP@0.30) = ");
    };
    const std::string log = project.bytes("new/folder/net.jsonl");
    const double halfway = number_after(log.substr(0, log.find("{\"step\": 101")), "\"map\": "),
                 at_end = number_after(log, "\"map\": ");
    CHECK(at_end > 0);
    CHECK(number_after(outcome.out, "(mAP@0.30) = ") == doctest::Approx(at_end));
    CHECK(map_of("final") == doctest::Approx(at_end));
    CHECK(map_of("best") == doctest::Approx(std::max(halfway, at_end)));
}

TEST_CASE("training's mAP heeds the difficult list, as map does") {
    const Seer seer;
    seer.write("hard.txt", "set/rgb/1.png\nset/rgb/1.png\nset/rgb/1.png");
    seer.write("set/valid.txt", "rgb/3.png\nrgb/1.png\nrgb/2.png");  // the false positive first
    seer.shell("sed -i 's/^width=32/&\\nmax_batches=1\\nlearning_rate=1e-9/' a.cfg");
    const Outcome outcome =
        seer.run("train", {"-map", "-train", "set/valid.txt", "-difficult", "hard.txt", "-backup", "."});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(number_after(read_file(seer / "a.jsonl"), "\"map\": ") == doctest::Approx(1 / 3.0));
    CHECK(number_after(seer.run("map", {"-difficult", "hard.txt"}).out, "(mAP@0.50) = ") == doctest::Approx(1 / 3.0));
    CHECK(number_after(seer.run("map", {}).out, "(mAP@0.50) = ") == doctest::Approx(2 / 9.0));
}

TEST_CASE("finished weights train again only when asked to") {
    const Project project;
    project.train("a");
    const Outcome refused = project.train("b", "a/net_final.weights");
    CHECK(refused.status == 1);
    CHECK_MENTIONS(refused.err, "add -clear");
    CHECK_MENTIONS(project.train("b", "a/net_final.weights -clear").out, " 1: ");
    CHECK(project.learned("b/net_final.weights") != project.learned("a/net_final.weights"));
}

TEST_CASE("flags give a schedule another length and rate") {
    const Project project("burn_in=200 power=1 policy=steps steps=800 scales=.1 max_batches=1000");
    const Outcome outcome = project.train("a", "-max_batches 10 -learning_rate 0.002");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    for (const char* part : {"0.001000 rate", "0.002000 rate", "0.000200 rate"}) CHECK_MENTIONS(outcome.out, part);
    project.write_cfg("burn_in=2 power=1 policy=steps steps=8 scales=.1 max_batches=10 learning_rate=0.002");
    project.train("b");
    CHECK(project.learned("a/net_final.weights") == project.learned("b/net_final.weights"));
}

TEST_CASE("training refuses before its first step") {
    const Project project;
    const auto refusal = [&](const std::string& backup) {
        const Outcome outcome = project.train(backup);
        CHECK((outcome.status == 1 && outcome.out.empty()));
        return outcome.err;
    };
    CHECK_MENTIONS(refusal("net.cfg/backup"), "net.cfg/backup");
    project.write("data/rgb/00003.jpg", "not a picture");
    CHECK_MENTIONS(refusal("a"), "00003.jpg");
    project.write_cfg("max_batches=0");
    CHECK_MENTIONS(refusal("a"), "needs max_batches=");
}

TEST_CASE("a real partial file starts a run") {
    const auto model = shared("data/darknet/models/mobilenetv2-yolo-fastest-voc");
    if (!model) return;
    const Project project;
    const Outcome outcome =
        run_shell(project.path(),
                  fmt::format("sed -E 's/^classes=20/classes=1/; s/^filters=75/filters=18/; s/^batch=128/batch=2/; "
                              "/^iou_(loss|normalizer)/d' '{0}'/*.cfg >net.cfg && {1}",
                              model->string(),
                              Project::command("a", fmt::format("'{}'/*.conv.57 -iterations 2", model->string()))));
    CHECK(outcome.status == 0);
    CHECK_MENTIONS(outcome.err, "Loaded layers 0 to 56 from");
}

TEST_CASE("random= varies the size every ten steps, and a pause ends") {
    const Model model = model_of(two_stream_cfg("max_batches=1000") + "random=1 stopbackward=15");
    std::set<int> widths;
    for (int step = 1; step < 900; step += 10) {
        const Stage stage = stage_of(model, 1, step);
        CHECK((stage.width % 8 == 0 && stage.height % 8 == 0 && stage.width <= stage_of(model, 1, 1).width));
        CHECK(stage.width == stage_of(model, 1, step + 9).width);
        widths.insert(stage.width);
    }
    CHECK(widths == std::set{32, 40, 48, 56});
    CHECK(stage_of(model, 1, 14).paused_layers == 30);
    CHECK(stage_of(model, 1, 15).paused_layers == 0);
}

TEST_CASE("region holds boxes to their anchors until it has seen 12,800 images") {
    const Project project;
    // With its four scales at 0, that pull is the whole loss.
    const Model model = model_of(
        "[net] width=8 height=8 batch=4 max_batches=3201 [conv] filters=6 activation=linear [region] classes=1 "
        "anchors=1,1 object_scale=0 noobject_scale=0 class_scale=0 coord_scale=0");
    project.write("net.cfg", model.text);
    AtomicFile file(project / "start.weights");
    write_weights(file, model.graph, random_weights(model.graph), 12800 - 2 * 4);
    file.commit();
    const Outcome outcome = project.train("a", "start.weights -threads 1");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    const std::string log = project.bytes("a/net.jsonl");
    CHECK(number_after(log, "3199, \"loss\": ") > 0);
    CHECK(number_after(log, "3200, \"loss\": ") == 0);
}

TEST_CASE("memory stays flat over a long run") {
    const Project project("max_batches=900 batch=2 learning_rate=0.001", "random=1");
    const Outcome outcome = run_shell(project.path(), Project::command("a", "-threads 1") + R"( -iterations 800 > >(
        while read -r step rest; do case $step in 150:|750:) grep VmHWM /proc/$(cat pid)/status;; esac; done) & echo $! >pid; wait $!)");
    const double early = number_after(outcome.out.substr(0, outcome.out.find('\n')), "VmHWM:");
    CHECK(std::ranges::count(outcome.out, '\n') == 2);
    CHECK(number_after(outcome.out, "VmHWM:") < 1.1 * early);
}
