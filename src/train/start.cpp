#include "train/start.h"

#include "core/error.h"
#include "io/weights.h"

namespace dusknet {
namespace {

// The last of the first `layers` that has weights.
int last_filled(const Graph& graph, int layers) {
    int last = 0;
    for (const Parameter& parameter : graph.parameters)
        if (parameter.is_stored() && parameter.layer < layers) last = parameter.layer;
    return last;
}

std::string resume(const Model& model, const Path& path, Checkpoint& checkpoint) {
    const Training& training = model.training;
    const int64_t step = checkpoint.seen / training.batch;
    if (step < 0 || step >= training.schedule.max_batches)
        fail(
            "{}: has already trained for {} steps, and {} has max_batches={}; add -clear to fine-tune from it, or "
            "raise max_batches",
            path.string(), step, model.origin, training.schedule.max_batches);
    const bool same_optimiser = load_state(path, model.graph, checkpoint) &&
                                checkpoint.energy.empty() == (training.optimiser.method == Method::sgd);
    if (!same_optimiser) {
        checkpoint.velocity = checkpoint.energy = {};
        checkpoint.history.updates = 0;
    }
    const auto& losses = checkpoint.history.losses;
    if (!losses.empty() && losses.back().step != step) {
        checkpoint.history.losses = checkpoint.history.maps = {};
        return fmt::format("Going on from {}. The batch has changed, so its {} images count as {} steps.",
                           path.string(), checkpoint.seen, step);
    }
    if (same_optimiser) return fmt::format("Resuming exactly from {}, after step {}.", path.string(), step);
    return fmt::format(
        "Loaded all {} layers from {}. Going on after its step {} with a new optimiser state; -clear would start the "
        "schedule again.",
        model.graph.layers.size(), path.string(), step);
}

std::string take_from_donors(const Model& model, const StartOptions& options, int loaded_layers, Weights& weights) {
    Account account;
    for (int layer = 0; layer < loaded_layers; ++layer) account[layer] = {options.weights->string(), layer};
    for (const Donor& donor : options.donors) copy_from(donor, model, weights, account);
    return "The layers start from these weights:" +
           describe(account, model.graph, static_cast<int>(model.graph.layers.size()));
}

}  // namespace

Start find_start(const Model& model, const StartOptions& options) {
    const int layers = static_cast<int>(model.graph.layers.size());
    WeightsFile file = options.weights ? read_partial_weights(*options.weights, model.graph) : WeightsFile{};
    Start start{{.weights = std::move(file.values)}};
    if (!options.weights) {
        start.account = fmt::format("All {} layers start from random weights.", layers);
    } else if (file.layers < layers) {
        start.account =
            fmt::format("Loaded layers 0 to {} from {}; layers {} to {} start from random weights.",
                        last_filled(model.graph, file.layers), options.weights->string(), file.layers, layers - 1);
    } else if (options.clear || file.seen == 0) {
        start.account = fmt::format("Loaded all {} layers from {}.", layers, options.weights->string());
    } else if (!options.donors.empty()) {
        fail(
            "{}: is a checkpoint, and -from would replace what it has learned; leave out -from to resume, or add "
            "-clear to start again from both",
            options.weights->string());
    } else {
        start.checkpoint.seen = file.seen;
        start.account = resume(model, *options.weights, start.checkpoint);
    }
    start.checkpoint.seed = options.seed.value_or(start.checkpoint.seed);
    initialise(model.graph, start.checkpoint.weights, start.checkpoint.seed, file.layers);
    if (!options.donors.empty())
        start.account = take_from_donors(model, options, file.layers, start.checkpoint.weights);
    return start;
}

}  // namespace dusknet
