// The cfgs of both forks of Darknet, against the shapes and sizes that Darknet itself gave.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/text.h"
#include "cpu/backend.h"
#include "layers/builder.h"
#include "layers/read_model.h"
#include "plan/executor.h"
#include "support/harness.h"
#include "train/stand_ins.h"

using namespace dusknet;

namespace {

// What the cfg has that we leave out, or a slip of its own that Darknet reads as garbage. A refusal must name it.
std::string left_out(const Path& path) {
    if (path.stem() == "cspx-p7-mish") return "mask picks among num=16";
    if (path.stem() == "cspx-p7-mish_hp") return "anchors needs a number";
    const std::string text = read_file(path);
    for (const std::string name : {"[rnn]", "[gru]", "[lstm]", "[crnn]", "[local]", "[detection]", "[Gaussian_yolo]",
                                   "[contrastive]", "xnor", "tree"})
        if (text.find("\n" + name) != std::string::npos) return name;
    return "";
}

std::string outputs_of(const Graph& graph) {
    std::vector<int> nodes = graph.heads();
    if (nodes.empty()) nodes.push_back(graph.layers.back().output);
    std::vector<std::string> words;
    for (size_t i = 0; i < nodes.size(); ++i) {
        const int layer = graph.nodes[nodes[i]].layer;
        words.push_back(
            fmt::format("{}:{}:{}", layer, graph.layers[layer].type, to_string(graph.nodes[graph.outputs()[i]].shape)));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

// At the smallest size that it takes; a cfg with [crop] or [connected] may take only its own.
void run_once(const Model& model) {
    Graph graph = model.graph;
    for (const int side : {64, 128})
        if (side < model.width && test::error_of([&] { graph = resized(model, side, side).graph; }) == "no error")
            break;
    Weights weights(graph.flat_size(), 1e-4F);
    initialise(graph, weights, 0, static_cast<int>(graph.layers.size()));
    const auto backend = cpu::open();
    ParameterStore parameters(*backend, graph, weights);
    Executor executor(make_plan(graph, plan_options(backend->traits(), 1)), parameters);
    feed_random_batch(executor, 1, 1);
    executor.run();
    for (const View& output : executor.plan().outputs)
        CHECK(std::ranges::all_of(executor.read(output), [](float value) { return std::isfinite(value); }));
}

}  // namespace

// Only the small ones are run, unless DUSKNET_EVERY_CFG is set: all of them hold 20 GB of weights.
TEST_CASE("Darknet's public cfgs load with Darknet's shapes and sizes, or are refused by name") {
    const auto folder = test::shared("data/darknet/cfg");
    if (!folder) return;
    const std::string table = read_file(*folder / "expected.tsv");
    const auto rows = split(table, "\n");
    int loaded = 0;
    for (const std::string_view row : std::span(rows).subspan(1)) {
        const auto cells = split(row, "\t");
        const Path path = *folder / cells[0];
        INFO(path.string());
        if (const std::string name = left_out(path); !name.empty()) {
            CHECK_MENTIONS(test::error_of([&] { read_model(path); }), name);
            continue;
        }
        const Model model = read_model(path);
        const Graph& graph = model.graph;
        CHECK(to_string(graph.nodes[0].shape) == std::string(cells[1]));
        CHECK(std::to_string(graph.layers.size()) == std::string(cells[2]));
        CHECK(outputs_of(graph) == std::string(cells[3]));
        CHECK(std::to_string(20 + 4 * graph.stored_count()) == std::string(cells[6]));
        for (const std::string& fault : model.training_faults)
            CHECK_MESSAGE((fault.find("cutmix") != std::string::npos || fault.find("blur") != std::string::npos ||
                           fault.find("remove mosaic=") != std::string::npos),
                          fault);
        if (graph.stored_count() < 6e6 || std::getenv("DUSKNET_EVERY_CFG") != nullptr) run_once(model);
        ++loaded;
    }
    CHECK(loaded == 109);
}
