#include "support/parity.h"

#include <hwy/targets.h>

#include <limits>

#include "core/parallel.h"
#include "cpu/backend.h"
#include "cpu/multiply.h"
#include "plan/executor.h"
#include "support/harness.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

// Calls check(backend) for each of the back end's targets that this processor has.
void on_each_target(const std::function<void(Backend&)>& check) {
    const struct Restore {
        ~Restore() { hwy::SetSupportedTargetsForTest(0); }
    } restore;
    const int64_t supported = hwy::SupportedTargets();
    for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_NEON, HWY_EMU128 | HWY_SCALAR}) {
        if ((supported & target) == 0) continue;
        hwy::SetSupportedTargetsForTest(target);
        const auto backend = cpu::open();
        INFO(backend->traits().name);
        check(*backend);
    }
}

std::string kernels_of(Backend& backend, const Case& row) {
    const Model model = model_of(row.cfg);
    ParameterStore parameters(backend, model.graph, random_weights(model.graph));
    Executor executor(make_plan(model.graph, options_for(backend, row, Job::inference, Type::f32)), parameters);
    std::string kernels;
    for (int step = 0; step < executor.plan().all().end; ++step) kernels += executor.program().describe(step) + "\n";
    return kernels;
}

Results train_on_threads(const Case& row, int threads) {
    const int usual = thread_count();
    set_thread_count(threads);
    const auto backend = cpu::open();
    Results results = run_whole(*backend, row, options_for(*backend, row, Job::training, Type::f32));
    set_thread_count(usual);
    return results;
}

}  // namespace

TEST_CASE("every CPU step matches the reference, with each width of vector") {
    on_each_target([](Backend& backend) {
        // The small rows are enough to fill a tile of scalars.
        const For users = cpu::vector_unit().lanes > 1 ? For::cpu : For::all;
        for (const Case& row : cases(users)) check_parity(backend, row, Type::f32, Type::f32);
        for (const Case& row : cases()) check_parity(backend, row, Type::f32, Type::f32, Fusions::all());
    });
}

TEST_CASE("random graphs match the reference on the CPU, fused and unfused") {
    const auto backend = cpu::open();
    for (const Case& row : random_cases(40))
        for (const Fusions without : {Fusions(), Fusions::all()})
            check_parity(*backend, row, Type::f32, Type::f32, without);
}

TEST_CASE("the CPU's cases reach the kernels that they were made for") {
    on_each_target([](Backend& backend) {
        for (const Case& row : cpu_cases()) {
            INFO(row.name);
            const std::string kernels = kernels_of(backend, row);
            CHECK_MENTIONS(kernels, row.name.substr(0, row.name.find(' ')));
            if (row.name.ends_with("on the fly")) CHECK_MENTIONS(kernels, "on the fly");
        }
    });
}

TEST_CASE("the CPU gives the same bits on any number of threads") {
    std::vector<Case> rows = cpu_cases();
    rows.push_back({"two streams", 3, two_stream_cfg()});
    for (const Case& row : rows) {
        INFO(row.name);
        const Results alone = train_on_threads(row, 1), shared = train_on_threads(row, 3);
        CHECK(alone.outputs == shared.outputs);
        CHECK(alone.gradients == shared.gradients);
        CHECK(alone.change == shared.change);
    }
}

TEST_CASE("the CPU flushes denormals while it runs, and only then") {
    constexpr float denormal = std::numeric_limits<float>::min() / 4;
    const Shape shape{4, 64, 64, 16};
    std::vector<float> x(shape.count(), denormal), y(shape.count(), 1);
    const View from{x.data(), shape, shape.channels}, to{y.data(), shape, shape.channels};
    const auto backend = cpu::open();
    backend->compile({{step::Sum{from, from, to}}})->run({0, 1});
    CHECK(y == std::vector<float>(y.size(), 0));

    std::vector<char> kept(64);
    parallel_for(64, [&](int64_t i) { kept[i] = x[i] + x[i] > 0 ? 1 : 0; });
    CHECK(kept == std::vector<char>(64, 1));
}
