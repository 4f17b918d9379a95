#include "support/parity.h"

#include <algorithm>

#include "cpu/backend.h"
#include "cuda/backend.h"
#include "plan/inference.h"
#include "support/harness.h"
#include "support/reference.h"
#include "train/stand_ins.h"

using namespace dusknet;
using namespace dusknet::test;

TEST_SUITE_BEGIN("gpu");

TEST_CASE("every GPU step matches the reference in 16 bits") {
    if (!has_gpu()) return;
    const auto gpu = cuda::open({});
    const Traits& traits = gpu->traits();
    for (const Case& row : cases(For::gpu)) check_parity(*gpu, row, traits.inference_type, traits.training_type);
}

TEST_CASE("every GPU step matches the reference in f32") {
    if (!has_gpu()) return;
    const auto gpu = cuda::open({});
    for (const Case& row : cases()) check_parity(*gpu, row, Type::f32, Type::f32);
}

TEST_CASE("unfused GPU steps match the reference, with the 16-bit types swapped") {
    if (!has_gpu()) return;
    const auto gpu = cuda::open({});
    const Traits& traits = gpu->traits();
    for (const Case& row : cases())
        check_parity(*gpu, row, traits.training_type, traits.inference_type, Fusions::all());
}

TEST_CASE("random graphs match the reference on the GPU, fused and unfused, and the CPU when run whole") {
    if (!has_gpu()) return;
    const auto gpu = cuda::open({}), cpu = cpu::open();
    const Traits& traits = gpu->traits();
    for (const Case& row : random_cases(8)) {
        for (const Fusions without : {Fusions(), Fusions::all()})
            check_parity(*gpu, row, traits.inference_type, traits.training_type, without);
        const Results expected = run_whole(*cpu, row, options_for(*cpu, row, Job::training, Type::f32));
        const Results results = run_whole(*gpu, row, options_for(*gpu, row, Job::training, Type::f32));
        CHECK_MESSAGE(relative_error(results.outputs, expected.outputs) < 1e-4, row.name);
        CHECK_MESSAGE(relative_error(results.gradients, expected.gradients) < 1e-3, row.name);
    }
}

TEST_CASE("a whole training step, with its lanes, matches the CPU's and repeats bit for bit") {
    if (!has_gpu()) return;
    const auto gpu = cuda::open({}), cpu = cpu::open();
    const Case row{"two streams", 4, two_stream_cfg()};
    const Results expected = run_whole(*cpu, row, options_for(*cpu, row, Job::training, Type::f32));
    for (const Type type : {Type::f32, gpu->traits().inference_type, gpu->traits().training_type}) {
        // Gradients stray further, since rounding moves a few values across a rectifier's kink.
        const double forward = type == Type::f32 ? 1e-5 : type == Type::f16 ? 1e-3 : 8e-3, backward = 12 * forward;
        PlanOptions options = options_for(*gpu, row, Job::training, type);
        const Results fused = run_whole(*gpu, row, options), again = run_whole(*gpu, row, options);
        CHECK((again.change == fused.change));
        options.fusions = {};
        for (const Results& results : {fused, run_whole(*gpu, row, options)}) {
            CHECK(relative_error(results.outputs, expected.outputs) < forward);
            CHECK(relative_error(results.report, expected.report) < forward);
            CHECK(relative_error(results.gradients, expected.gradients) < backward);
            CHECK(relative_error(results.change, expected.change) < backward);
        }
    }
}

TEST_CASE("whole inference matches the CPU's with each pass on and off") {
    if (!has_gpu()) return;
    const auto gpu = cuda::open({}), cpu = cpu::open();
    const Case row{"two streams", 1, two_stream_cfg()};
    const Results expected = run_whole(*cpu, row, options_for(*cpu, row, Job::inference, Type::f32));
    for (size_t pass = 0; pass < fusion_names.size(); ++pass) {
        CAPTURE(fusion_names[pass]);
        PlanOptions options = options_for(*gpu, row, Job::inference, gpu->traits().inference_type);
        options.fusions = options.fusions.without({static_cast<Fusion>(pass)});
        CHECK(relative_error(run_whole(*gpu, row, options).outputs, expected.outputs) < 3e-3);
    }
}

TEST_CASE("a model beyond fp16's range moves to f32 and gives the CPU's answer") {
    if (!has_gpu()) return;
    const Model model = model_of(fed(5, 4, 8) + "[conv] filters=8 activation=leaky [conv] filters=8 activation=linear");
    Weights weights = random_weights(model.graph);
    for (float& weight : weights) weight *= 500;
    const auto outputs_on = [&](Backend& backend) {
        ParameterStore parameters(backend, model.graph, weights);
        Inference network(model.graph, parameters, plan_options(backend.traits(), 1));
        do {
            feed_random_batch(network.executor(), 1, 1);
            network.executor().run();
        } while (network.widen_after_overflow());
        return network.executor().read(network.executor().plan().outputs[0]);
    };
    const std::vector<float> expected = outputs_on(*cpu::open());
    CHECK(std::ranges::max(expected) > 1e6);
    CHECK(relative_error(outputs_on(*cuda::open({})), expected) < 1e-5);
}

TEST_SUITE_END();
