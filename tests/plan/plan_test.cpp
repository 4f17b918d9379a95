#include <algorithm>
#include <map>

#include "core/random.h"
#include "layers/read_model.h"
#include "plan/operands.h"
#include "support/cases.h"
#include "support/harness.h"
#include "support/reference.h"
#include "train/buckets.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

// A random order that the lanes and their waits allow.
std::vector<int> interleaving(const Plan& plan, Random random) {
    std::map<int, std::vector<int>> lanes;
    for (int i = plan.all().end; i-- > 0;) lanes[plan.steps[i].lane].push_back(i);
    std::vector<int> order;
    std::vector<bool> done(plan.steps.size());
    while (order.size() < plan.steps.size()) {
        std::vector<int>& lane = std::next(lanes.begin(), random.below(static_cast<int>(lanes.size())))->second;
        const auto is_ready = [&] {
            return std::ranges::all_of(plan.steps[lane.back()].waits_for, [&](int i) { return done[i]; });
        };
        for (int run = 1 << random.below(7); run > 0 && !lane.empty() && is_ready(); --run, lane.pop_back())
            done[order.emplace_back(lane.back())] = true;
    }
    return order;
}

// The outputs, and in training the parameters after one step.
std::vector<double> results_of(const Graph& graph, const PlanOptions& options, uint64_t order_seed = 0) {
    const Plan plan = make_plan(graph, options);
    Reference reference(plan);
    const View parameters = plan.buffers[static_cast<int>(Storage::parameters)].whole;
    reference.write(parameters, random_weights(graph));
    for (size_t i = 0; i < plan.inputs.size(); ++i)
        reference.write(plan.inputs[i], random_values(plan.inputs[i].shape.count(), i));
    if (plan.output_gradient)
        reference.write(plan.output_gradient, random_values(plan.output_gradient.shape.count(), 0));
    for (int image = 0; plan.truths && image < options.batch; ++image)
        std::ranges::copy(std::vector{0.0, 0.4, 0.6, 0.2, 0.1 + 0.4 * image}, reference.at(plan.truths, image));
    if (options.learning) reference.set_controls({.rate = 1, .statistics_weight = 0.5F});

    for (const int i : interleaving(plan, Random(order_seed))) reference.run(plan.steps[i].work);
    std::vector<double> results = reference.read(parameters);
    for (const View& output : plan.outputs) std::ranges::copy(reference.read(output), std::back_inserter(results));
    return results;
}

// Two-byte maps fill the reference's arena with no gaps, so any overlap shows.
PlanOptions gpu_like(int batch, bool trains, Fusions fusions = Fusions::all(), int lanes = 1) {
    return {batch, Type::f16, 8, lanes, fusions, trains ? std::optional(Learning{}) : std::nullopt};
}

std::map<std::string_view, int> census(const Plan& plan) {
    std::map<std::string_view, int> counts;
    for (const Step& step : plan.steps) ++counts[name_of(step.work)];
    return counts;
}

}  // namespace

TEST_CASE("a plan gives the same answers with each pass on and off") {
    std::vector<bool> mattered(fusion_names.size());
    for (const Case& row : cases()) {
        const Graph graph = model_of(row.cfg).graph;
        for (const bool trains : {false, true}) {
            const std::vector<double> plain = results_of(graph, gpu_like(row.batch, trains, {}));
            CHECK_MESSAGE(relative_error(results_of(graph, gpu_like(row.batch, trains)), plain) < 1e-12, row.name);
            const size_t steps = make_plan(graph, gpu_like(row.batch, trains)).steps.size();
            for (size_t pass = 0; pass < fusion_names.size(); ++pass) {
                const PlanOptions options =
                    gpu_like(row.batch, trains, Fusions::all().without({static_cast<Fusion>(pass)}));
                if (make_plan(graph, options).steps.size() == steps) continue;
                mattered[pass] = true;
                CHECK_MESSAGE(relative_error(results_of(graph, options), plain) < 1e-12, row.name, " without pass ",
                              pass);
            }
        }
    }
    CHECK(std::ranges::count(mattered, false) == 0);
}

TEST_CASE("random graphs give the same answers unfused and in order as fused and on lanes") {
    for (const Case& row : random_cases(40)) {
        const Graph graph = model_of(row.cfg).graph;
        for (const bool trains : {false, true})
            CHECK_MESSAGE(relative_error(results_of(graph, gpu_like(row.batch, trains, Fusions::all(), 4), 1),
                                         results_of(graph, gpu_like(row.batch, trains, {}))) < 1e-10,
                          row.name);
    }
}

TEST_CASE("lanes give the same answers in any order that their waits allow") {
    const Graph graph = model_of(two_stream_cfg()).graph;
    for (const bool trains : {false, true}) {
        const std::vector<double> in_order = results_of(graph, gpu_like(2, trains));
        for (int seed = 0; seed < 12; ++seed)
            CHECK(results_of(graph, gpu_like(2, trains, Fusions::all(), 2 + seed % 6), seed) == in_order);
    }
}

TEST_CASE("acw matches its long spelling, forward and backward, from the same weights") {
    const std::string before = fed(6, 5, 8) + "[conv] filters=13 size=3 pad=1 ",
                      after = " [conv] filters=4 activation=leaky";
    const Graph fused = model_of(before + "[acw] layers=0,1 reduction=4" + after).graph;
    const Graph spelt = model_of(before +
                                 "[route] layers=0,1 [avgpool] [conv] filters=5 activation=relu "
                                 "[conv] filters=21 activation=logistic [scale_channels] from=2" +
                                 after)
                            .graph;
    REQUIRE(random_weights(fused) == random_weights(spelt));
    for (const bool trains : {false, true})
        CHECK(relative_error(results_of(fused, gpu_like(3, trains)), results_of(spelt, gpu_like(3, trains))) < 1e-12);
}

TEST_CASE("AAFTS-net's inference is convolutions and three gates, with its streams side by side") {
    const Plan plan = make_plan(read_model(project_file("cfg/aafts.cfg")).graph, gpu_like(1, false, Fusions::all(), 4));
    CHECK(census(plan) == std::map<std::string_view, int>{{"convolve", 107}, {"gate", 3}});
    const auto depth_stem = std::ranges::find(plan.steps, 76, &Step::layer);
    CHECK(depth_stem->lane != plan.steps[0].lane);
    CHECK(depth_stem->waits_for.empty());
    size_t unshared = 0;
    for (const Buffer& buffer : plan.buffers) unshared += buffer.offset_bytes ? buffer.bytes() : 0;
    CHECK(plan.arena_bytes < unshared / 2);
}

TEST_CASE("stopbackward and a zero rate freeze layers, running statistics included") {
    const std::string layer = "[conv] filters=3 batch_normalize=1 ";
    const Graph graph = model_of("[net] width=4 height=4 " + layer + layer + "stopbackward=1 " + layer + layer +
                                 "learning_rate=0 " + layer)
                            .graph;
    const Weights before = random_weights(graph);
    const std::vector<double> after = results_of(graph, gpu_like(2, true));
    for (const Parameter& it : graph.parameters)
        CHECK((after[it.offset] != before[it.offset]) == (it.layer == 2 || it.layer == 4));
    CHECK(census(make_plan(graph, gpu_like(2, true)))["convolve_back_data"] == 2);
}

TEST_CASE("a layer's learning_rate scales its step") {
    const auto change = [](const std::string& key) {
        const Graph graph = model_of("[net] width=4 height=4 [conv] " + key).graph;
        return results_of(graph, gpu_like(1, true))[0] - random_weights(graph)[0];
    };
    CHECK(change("learning_rate=0.25") == doctest::Approx(change("") / 4));
}

TEST_CASE("a bucket's gradients are complete when its steps have run") {
    const Graph graph = model_of(two_stream_cfg()).graph;
    const Plan plan = make_plan(graph, gpu_like(2, true));
    const std::vector<Bucket> buckets = gradient_buckets(plan);
    REQUIRE(buckets.size() >= 3);
    CHECK((buckets.front().steps.first == 0 && buckets.back().steps.end == plan.all().end - 1));
    CHECK((buckets.back().first == 0 && round_up(buckets.front().end, Parameter::alignment) == graph.flat_size()));
    for (size_t b = 1; b < buckets.size(); ++b) {
        CHECK((buckets[b].steps.first == buckets[b - 1].steps.end && buckets[b].end == buckets[b - 1].first));
        for (int i = buckets[b].steps.first; i < buckets[b].steps.end; ++i)
            for (const Operand& it : operands(plan.steps[i].work))
                if (it.view.buffer == static_cast<int>(Storage::gradients))
                    CHECK(it.view.first_channel + it.view.shape.channels <= buckets[b].end);
    }
}
