#include <algorithm>
#include <numeric>

#include "cpu/pixels/renderer.h"
#include "detect/position.h"
#include "scene/person.h"
#include "scene/scene.h"
#include "support/cases.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

std::vector<Scene> scenes_of(int count, SceneOptions options) {
    options.width = 128, options.height = 96;
    const auto renderer = cpu::make_renderer();
    std::vector<Scene> scenes(count);
    for (int i = 0; i < count; ++i) scenes[i] = render_scene(*renderer, Random(i), options);
    return scenes;
}

float brightness_of(const Scene& scene) {
    const std::vector<uint8_t>& pixels = scene.frame.colour.pixels;
    return std::accumulate(pixels.begin(), pixels.end(), 0.0F) / float(pixels.size());
}

TEST_CASE("synth: a box is as tall as a person at its distance") {
    int whole = 0;
    for (const Scene& scene : scenes_of(20, {.crowded = 0, .empty = 0, .simple = true})) {
        for (const Label& label : scene.labels) {
            if (label.box.bottom() > 0.99F || scene.labels.size() > 1) continue;
            const float distance = object_distance(scene.frame.depth, label.box).value();
            const float metres = label.box.height * 96 * distance / scene.frame.rig.camera->fy;
            CHECK((metres > 1 && metres < 2.4F));
            ++whole;
        }
    }
    CHECK(whole > 3);
}

TEST_CASE("synth: each activity has its height") {
    using scene::Activity;
    scene::Dice dice(Random(1));
    const auto head_of = [&](Activity activity) {
        float sum = 0;
        for (int i = 0; i < 100; ++i) sum += scene::draw_person(dice, activity).head_height();
        return sum / 100;
    };
    CHECK(std::abs(head_of(Activity::stand) - 1.58F) < 0.06F);
    CHECK(std::abs(head_of(Activity::walk) - 1.55F) < 0.06F);
    CHECK(std::abs(head_of(Activity::bend) - 1.28F) < 0.1F);
    CHECK(std::abs(head_of(Activity::sit) - 1.17F) < 0.1F);
    CHECK(head_of(Activity::crouch) < 1);
}

TEST_CASE("synth: scenes span the cameras, the light and the crowds that it promises") {
    const std::vector<Scene> scenes = scenes_of(150, {});
    const auto count = [&](auto&& is_so) { return std::ranges::count_if(scenes, is_so); };
    CHECK(count([](const Scene& it) { return it.labels.empty(); }) > 5);
    CHECK(count([](const Scene& it) { return it.labels.size() >= 5; }) > 10);
    CHECK(count([](const Scene& it) { return it.camera_height < 0.7F; }) > 3);
    CHECK(count([](const Scene& it) { return it.gravity.z > 0.7F; }) > 3);
    CHECK(count([](const Scene& it) { return it.frame.rig.camera->fx < 70; }) > 3);
    CHECK(count([](const Scene& it) { return brightness_of(it) < 10; }) > 3);
    CHECK(count([](const Scene& it) { return brightness_of(it) > 150; }) > 3);
    CHECK(count([](const Scene& it) {
              return std::ranges::any_of(it.labels, [](Label label) { return label.box.left() < 1e-3F; });
          }) > 10);

    for (const Scene& scene : scenes_of(10, {.empty = 1})) CHECK(scene.labels.empty());
    for (const Scene& scene : scenes_of(10, {.dark = 1})) CHECK(brightness_of(scene) < 70);
}

TEST_CASE("training draws from the renderer without files, and resumes exactly") {
    const Scratch folder;
    folder.write("net.cfg", cfg_text(two_stream_cfg("batch=2 max_batches=6 mosaic=1")));
    folder.write("a.data", "classes=1\ntrain=@synth\n");
    const Outcome outcome = run_shell(folder.path(), R"(set -e
        dusknet detector train a.data net.cfg -backup whole -nogpu
        dusknet detector train a.data net.cfg -backup parts -nogpu -iterations 3
        dusknet detector train a.data net.cfg -backup parts -nogpu parts/net_last.weights
        dusknet detector train a.data net.cfg -backup other -nogpu -seed 1)");
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK((read_file(folder / "whole/net_final.weights") == read_file(folder / "parts/net_final.weights")));
    CHECK((read_file(folder / "whole/net_final.weights") != read_file(folder / "other/net_final.weights")));
    CHECK_MENTIONS(run_shell(folder.path(), "dusknet detector check a.data net.cfg 2>&1").out,
                   "`dusknet synth DIR` writes some");
}

}  // namespace
}  // namespace dusknet::test
