// The files that describe a network: its cfg, weights and training state, and a backbone to import.
#include <algorithm>
#include <cmath>

#include "fuzz/target.h"
#include "io/safetensors.h"
#include "io/weights.h"
#include "layers/read_model.h"
#include "plan/operands.h"
#include "plan/plan.h"
#include "support/cases.h"
#include "train/checkpoint.h"

namespace dusknet::fuzz {
namespace {

std::vector<std::string> cfg_seeds() {
    const std::string training =
        "batch=4 subdivisions=2 max_batches=100 burn_in=10 policy=steps steps=50,80 scales=.1,.1 hue=.1 mosaic=1";
    std::vector<std::string> seeds = {
        test::cfg_text(test::fed(8, 8, 6, training) + "[yolo] classes=1 anchors=2,3 random=1 jitter=.3"),
        "\xEF\xBB\xBF[net] # first\r\nwidth = 8\r\nheight=8;px\r\n[input]\r\nsource='depth'\r\nencoding=inverse\r\n"};
    for (const test::Case& row : test::cases()) seeds.push_back(test::cfg_text(row.cfg));
    return seeds;
}

void check_plan(const Plan& plan) {
    for (const Step& step : plan.steps) {
        for (const Operand& operand : operands(step.work)) {
            const View& view = operand.view;
            const Buffer& buffer = plan.buffers.at(view.buffer);
            require(view.shape.count() > 0 && view.shape.pixels() <= buffer.whole.shape.pixels());
            require(view.first_channel >= 0 && view.first_channel + view.shape.channels <= view.pitch);
            require(view.buffer < flat_array_count || buffer.offset_bytes.value() + buffer.bytes() <= plan.arena_bytes);
        }
    }
}

// Plans cost the most, so each input gets two of the four, and a large graph none.
void read_cfg(std::string_view input) {
    const Model model = parse_model(std::string(input), "fuzz.cfg");
    for (const int iteration : {1, 1000}) model.training.schedule.rate(iteration);
    if (model.graph.nodes.size() > 200) return;
    PlanOptions options{.batch = model.training.batch / model.training.subdivisions};
    if (input.size() % 2 == 0) options = {options.batch, Type::f16, 8, 6, Fusions::all()};
    check_plan(make_plan(model.graph, options));
    options.learning = Learning{model.training.optimiser};
    check_plan(make_plan(model.graph, options));
}

const Graph& small_graph() {
    static const Graph graph = test::model_of(
                                   "[net] width=4 height=4 channels=2 mean=.5 [conv] filters=2 size=2 name=a "
                                   "batch_normalize=1 [l2norm] [acw] layers=a,-1 [maxpool] [conv] filters=1")
                                   .graph;
    return graph;
}

std::vector<std::string> weights_seeds() {
    const Graph& graph = small_graph();
    std::vector<std::string> seeds;
    for (const int layers : {1, 3, 5}) {
        AtomicFile file(scratch_file("net.weights", ""));
        write_weights(file, graph, test::random_weights(graph), 64, layers);
        file.commit();
        seeds.push_back(read_file(file.path()));
    }
    seeds.push_back(bytes_of({0, 1, 0, 64}) + seeds.back().substr(20));  // the older header
    return seeds;
}

void read_weights_file(std::string_view input) {
    const WeightsFile file = read_partial_weights(scratch_file("net.weights", input), small_graph());
    require(std::ranges::all_of(file.values, [](float value) { return std::isfinite(value); }));
}

Checkpoint bare_checkpoint() {
    static const Weights weights = test::random_weights(small_graph());
    return {.weights = weights, .seen = 64};
}

std::vector<std::string> state_seeds() {
    Checkpoint with_history = bare_checkpoint();
    with_history.history = {.losses = {{1, 9}, {2, 8}}, .maps = {{2, 0.5F}}, .average_loss = 8.5F, .updates = 2};
    Checkpoint with_momentum = with_history;
    with_momentum.velocity = with_momentum.weights;
    std::vector<std::string> seeds;
    for (const Checkpoint& checkpoint : {bare_checkpoint(), with_history, with_momentum}) {
        const Path weights = scratch_file("net.weights", "");
        CheckpointWriter(small_graph(), checkpoint).save(weights);
        seeds.push_back(read_file(state_path(weights, checkpoint.seen)));
    }
    return seeds;
}

void read_state(std::string_view input) {
    Checkpoint checkpoint = bare_checkpoint();
    scratch_file(state_path("net.weights", checkpoint.seen), input);
    require(load_state("scratch/net.weights", small_graph(), checkpoint));
    require(checkpoint.history.updates >= 0 && checkpoint.history.skipped >= 0);
}

// The header's length is put in by the target, unless the input has its own.
std::string with_length(std::string_view input) {
    if (!input.starts_with('{')) return std::string(input);
    return bytes_of<uint64_t>({input.rfind('}') + 1}).append(input);
}

std::vector<std::string> safetensors_seeds() {
    const std::string two = R"({"__metadata__":{"format":"pt"},"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},)"
                            R"("b":{"dtype":"BF16","shape":[2],"data_offsets":[8,12]}}123456781234)";
    return {two, with_length(two),
            R"({"a":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]},)"
            R"("none":{"dtype":"F32","shape":[3,0],"data_offsets":[4,4]},)"
            R"("count":{"dtype":"I64","shape":[],"data_offsets":[4,12]}}123412345678)"};
}

void read_safetensors(std::string_view input) {
    const Safetensors file(scratch_file("model.safetensors", with_length(input)));
    for (const std::string& name : file.names()) {
        const std::vector<int64_t>& shape = *file.shape(name);
        require(std::ranges::all_of(shape, [](int64_t side) { return side >= 0; }));
        if (!shape.empty() && shape[0] > 0) require(file.row(name, 0).size() == file.row(name, shape[0] - 1).size());
    }
}

}  // namespace

std::vector<Target> network_targets() {
    return {{"cfg", cfg_seeds, read_cfg},
            {"weights", weights_seeds, read_weights_file},
            {"state", state_seeds, read_state},
            {"safetensors", safetensors_seeds, read_safetensors}};
}

}  // namespace dusknet::fuzz
