#include "train/stand_ins.h"

#include <algorithm>

#include "core/random.h"
#include "cpu/backend.h"

namespace dusknet {
namespace {

void fill_uniformly(Executor& executor, const View& view, float low, float high, Random& random) {
    std::vector<float> values(view.shape.count());
    std::ranges::generate(values, [&] { return random.uniform(low, high); });
    executor.write(view, values);
}

}  // namespace

Weights calibrated_weights(const Graph& graph, uint64_t seed) {
    Weights weights;
    initialise(graph, weights, seed);
    Random random(seed);
    for (const Parameter& it : graph.parameters) {
        if (it.role == Role::scale)
            std::generate_n(&weights[it.offset], it.count(), [&] { return random.uniform(0.3F, 0.7F); });
        if (it.role == Role::bias && it.start.empty())
            std::generate_n(&weights[it.offset], it.count(), [&] { return random.uniform(0, 0.6F); });
    }

    // One training pass with no gradients and no update, in which the batch's statistics replace the running ones.
    Graph thawed = graph;
    for (Layer& layer : thawed.layers) layer.rate = 1;
    const auto backend = cpu::open();
    Plan plan = make_plan(
        thawed, plan_options(backend->traits(), 1, Learning{.paused_layers = static_cast<int>(graph.layers.size())}));
    plan.steps.pop_back();
    ParameterStore parameters(*backend, graph, weights);
    Executor executor(std::move(plan), parameters);
    feed_random_batch(executor, 1, seed);
    executor.set_controls({.statistics_weight = 1});
    executor.run();
    return parameters.download(Storage::parameters);
}

void feed_random_batch(Executor& executor, int classes, uint64_t seed) {
    const Plan& plan = executor.plan();
    Random random(seed);
    for (const View& input : plan.inputs) fill_uniformly(executor, input, 0, 1, random);
    if (plan.output_gradient) fill_uniformly(executor, plan.output_gradient, -1, 1, random);
    if (plan.controls)
        executor.set_controls({.rate = 1e-5F,
                               .gradient_scale = 1.0F / plan.inputs[0].shape.batch,
                               .statistics_weight = 0.01F,
                               .average_weight = 0.01F});
    if (!plan.truths) return;
    std::vector<float> truths;
    while (std::ssize(truths) < plan.truths.shape.count())
        truths.insert(truths.end(),
                      {static_cast<float>(random.below(classes)), random.uniform(0.2F, 0.8F),
                       random.uniform(0.2F, 0.8F), random.uniform(0.02F, 0.4F), random.uniform(0.02F, 0.4F)});
    executor.write(plan.truths, truths);
}

}  // namespace dusknet
