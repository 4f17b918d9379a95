#include <fmt/core.h>

#include "layers/read_model.h"
#include "support/harness.h"

namespace dusknet {
namespace {

using namespace test;

std::string structure_of(const std::string& cfg) {
    const Graph graph = read_model(project_file("cfg/" + cfg)).graph;
    std::string text;
    for (const Layer& layer : graph.layers) text += fmt::format("{} {} {}\n", layer.type, layer.name, layer.detail);
    for (const Node& node : graph.nodes) {
        text += fmt::format("\n{} {} {}:", node.op.index(), node.shape.area(), node.shape.channels);
        for (const int input : node.inputs) text += fmt::format(" {}", input);
    }
    for (const int node : graph.heads())
        for (int slot = 0; slot < 3; ++slot)
            text += fmt::format(" {}x{}", graph.head(node).anchor_width[slot], graph.head(node).anchor_height[slot]);
    return text;
}

bool has_python() {
    const bool found = run_shell(".", "command -v python3").status == 0;
    if (!found) ++skips()["python3 is not installed"];
    return found;
}

TEST_CASE("ablations: with nothing removed the network is AAFTS-net, and the cfgs are the generator's") {
    CHECK((structure_of("ablations/minidepth-30.cfg") == structure_of("aafts.cfg")));
    CHECK(read_model(project_file("cfg/ablations/colour-alone.cfg")).graph.flop() ==
          read_model(project_file("cfg/yolov3-person.cfg")).graph.flop());
    const auto convolutions = [](const std::string& name) {
        const Graph graph = read_model(project_file("cfg/ablations/" + name + ".cfg")).graph;
        int count = 0;
        for (const Layer& layer : graph.layers) count += layer.type == "convolutional" ? 1 : 0;
        return count;
    };
    constexpr int depth_fpn = 2;
    for (const int depth : {22, 30, 40, 52})
        CHECK(convolutions(fmt::format("minidepth-{}", depth)) == convolutions("colour-alone") + depth + depth_fpn);

    if (!has_python()) return;
    const Scratch folder;
    const Outcome outcome =
        run_shell(folder.path(), fmt::format("python3 -B '{0}/generate_ablations.py' . && diff -r . '{0}/ablations'",
                                             project_file("cfg").string()));
    CHECK_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
}

TEST_CASE("ablations: the script trains, measures, and does no finished work again") {
    if (!has_python()) return;
    const Scratch folder;
    const auto study = [&](const char* more) {
        return run_shell(folder.path(),
                         fmt::format("python3 -B '{}' out --width 0.01 --input 32x32 --scenes 5 "
                                     "--test-scenes 5 --seeds 1 --only depth-alone --program '{}' {}",
                                     project_file("examples/ablations.py").string(), program().string(), more));
    };
    const Outcome first = study("--steps 2");
    REQUIRE_MESSAGE(first.status == 0, first.err);
    CHECK_MENTIONS(first.err, "depth-alone, seed 1: trained");
    CHECK_MENTIONS(first.out, "| 0.928 |");
    const Outcome again = study("--steps 2");
    CHECK(again.err.empty());
    CHECK(again.out == first.out);
    CHECK_MENTIONS(study("--steps 3").err, "name another folder");
}

}  // namespace
}  // namespace dusknet
