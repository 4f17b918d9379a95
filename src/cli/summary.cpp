#include <fmt/format.h>

#include "cli/device.h"
#include "layers/builder.h"
#include "layers/read_model.h"
#include "plan/plan.h"

namespace dusknet::cli {
namespace {

int64_t weights_bytes(const Graph& graph) { return 20 + 4 * graph.stored_count(); }

// SSD's priors or YOLO's anchors, over all cells of the maps that give the detections.
int64_t prior_count(const Graph& graph) {
    int64_t count = 0;
    for (const int node : graph.final_heads())
        count += int64_t{graph.nodes[node].shape.area()} * graph.head(node).slot_count;
    return count;
}

void print_json(const Graph& graph) {
    std::vector<std::string> outputs;
    for (const int node : graph.outputs()) {
        const Shape shape = graph.nodes[node].shape;
        outputs.push_back(fmt::format("[{}, {}, {}]", shape.width, shape.height, shape.channels));
    }
    fmt::print(
        "{{\"layers\": {}, \"parameters\": {}, \"gflop\": {:.9g}, \"weights_bytes\": {}, \"outputs\": [{}], "
        "\"priors\": {}}}\n",
        graph.layers.size(), graph.learned_count(), graph.flop() / 1e9, weights_bytes(graph), fmt::join(outputs, ", "),
        prior_count(graph));
}

void print_table(const Model& model) {
    const Graph& graph = model.graph;
    std::vector<int64_t> parameters(graph.layers.size());
    std::vector<double> flop(graph.layers.size());
    for (const Parameter& it : graph.parameters)
        if (it.is_learned()) parameters[it.layer] += it.count();
    for (const Node& node : graph.nodes)
        if (node.layer >= 0) flop[node.layer] += graph.flop(node);

    constexpr std::string_view row = "{:>5}  {:14} {:14} {:28} {:>14} {:>11} {:>8}\n";
    fmt::print(row, "layer", "section", "name", "", "output", "parameters", "GFLOP");
    fmt::print(row, "", "net", "", "", to_string(graph.nodes[0].shape), "", "");
    for (size_t i = 0; i < graph.layers.size(); ++i) {
        const Layer& layer = graph.layers[i];
        fmt::print(row, i, layer.type, layer.name, layer.detail, to_string(graph.nodes[layer.output].shape),
                   parameters[i] > 0 ? fmt::to_string(parameters[i]) : "",
                   flop[i] > 0 ? fmt::format("{:.3f}", flop[i] / 1e9) : "");
    }
    fmt::print("{} layers, {} parameters, {:.2f} GFLOP, {} bytes of weights, {} priors\n", graph.layers.size(),
               graph.learned_count(), graph.flop() / 1e9, weights_bytes(graph), prior_count(graph));
}

void print_plan(const Model& model, Section& flags) {
    const auto backend = open_device(flags);
    const Training& training = model.training;
    PlanOptions options = flags.flag("train") ? plan_options(backend->traits(), training.batch / training.subdivisions,
                                                             Learning{training.optimiser})
                                              : plan_options(backend->traits(), 1);
    options.fusions = options.fusions.without(read_passes_left_out(flags));
    fmt::print("{}", to_string(make_plan(model.graph, options)));
}

int run(Arguments& arguments) {
    const Model model = read_model(arguments.positional[0]);
    if (arguments.flags.flag("plan"))
        print_plan(model, arguments.flags);
    else if (arguments.flags.flag("json"))
        print_json(model.graph);
    else
        print_table(model);
    for (const std::string& fault : model.input_faults) fmt::print(stderr, "cannot read images: {}\n", fault);
    for (const std::string& fault : model.training_faults) fmt::print(stderr, "cannot train: {}\n", fault);
    return 0;
}

const Registration registration([] {
    return Command{"summary", "CFG", "Lists a network's layers, with their shapes and costs.",
                   std::vector<Flag>{{"json", "", "print the totals and the outputs' shapes as JSON"},
                                     {"plan", "", "print the steps that the device would run"},
                                     {"train", "", "with -plan: those of a training step"},
                                     without_flag()} +
                       device_flags(),
                   run};
});

}  // namespace
}  // namespace dusknet::cli
