#include <algorithm>
#include <cmath>

#include "cli/device.h"
#include "cuda/backend.h"
#include "io/weights.h"
#include "layers/builder.h"
#include "layers/read_model.h"
#include "plan/inference.h"
#include "plan/operands.h"
#include "train/stand_ins.h"

namespace dusknet::cli {
namespace {

constexpr int boxes_an_image = 8;

// Sorted milliseconds: `runs` of them if given, otherwise two seconds' worth.
std::vector<double> time_runs(Backend& backend, Executor& executor, int runs) {
    const auto once = [&] { return backend.milliseconds([&] { executor.run(); }); };
    double spent = 0;
    for (int i = 0; i < (runs > 0 ? runs : 20) && spent < 200; ++i) spent += once();
    std::vector<double> times;
    for (spent = 0; runs > 0 ? std::ssize(times) < runs : times.size() < 7 || (spent < 2000 && times.size() < 2000);)
        spent += times.emplace_back(once());
    std::ranges::sort(times);
    return times;
}

// Steps are timed in the plan's order, so that each finds the caches as it would in a whole run.
std::vector<double> time_steps(Backend& backend, Executor& executor, int runs) {
    std::vector<std::vector<double>> times(executor.plan().steps.size());
    for (int run = 0; run < runs; ++run)
        for (int i = 0; i < std::ssize(times); ++i)
            times[i].push_back(backend.milliseconds([&] { executor.program().run({i, i + 1}); }));
    std::vector<double> medians;
    for (std::vector<double>& step : times) {
        std::ranges::sort(step);
        medians.push_back(step[(step.size() - 1) / 2]);
    }
    return medians;
}

void print_steps(FILE* stream, Backend& backend, Executor& executor, int runs) {
    const Plan& plan = executor.plan();
    const Ceilings ceilings = backend.ceilings(plan.inputs[0].type);
    const std::vector<double> times = time_steps(backend, executor, runs);
    fmt::print(stream,
               "limits: {:.0f} GFLOP/s, {:.0f} GB/s; they count direct convolution and main memory, so Winograd and "
               "cached steps can beat them\n",
               ceilings.flop_per_second / 1e9, ceilings.bytes_per_second / 1e9);
    fmt::print(stream, "step layer {:21} {:>13} {:>13} {:>9} {:>9} {:10} {:>8}  kernel\n", "", "from", "to", "ms",
               "limit", "set by", "GFLOP/s");
    for (int i = 0; i < std::ssize(times); ++i) {
        const Work& work = plan.steps[i].work;
        const Cost cost = cost_of(work);
        const double arithmetic = 1e3 * cost.flop / ceilings.flop_per_second,
                     memory = 1e3 * cost.bytes / ceilings.bytes_per_second;
        const std::vector<Operand> all = operands(work);
        const auto written = std::ranges::find(all, Access::write, &Operand::access);
        fmt::print(stream, "{:4} {:5} {:21} {:>13} {:>13} {:9.4f} {:9.4f} {:10} {:8.0f}  {}\n", i, plan.steps[i].layer,
                   name_of(work), to_string(all[0].view.shape),
                   to_string((written != all.end() ? *written : all[1]).view.shape), times[i],
                   std::max(arithmetic, memory), arithmetic > memory ? "arithmetic" : "bandwidth",
                   cost.flop / times[i] / 1e6, executor.program().describe(i));
    }
}

Model read_sized_model(Arguments& arguments) {
    const Model model = read_model(arguments.positional[0]);
    return resized(model, arguments.flags.integer("width", {.fallback = model.width, .min = 1}),
                   arguments.flags.integer("height", {.fallback = model.height, .min = 1}));
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const auto backend = open_device(flags);
    const Model model = read_sized_model(arguments);
    const Training& training = model.training;
    const bool trains = flags.flag("train"), as_json = flags.flag("json");
    const int batch = flags.integer(
        "batch", {.fallback = trains ? training.batch / training.subdivisions : 1, .min = 1, .max = 1 << 16});
    const int runs = flags.integer("runs", {.fallback = 0, .min = 1});
    const uint64_t seed = read_seed(flags);
    PlanOptions options = plan_options(
        backend->traits(), batch, trains ? std::optional(Learning{training.optimiser, boxes_an_image}) : std::nullopt);
    options.fusions = options.fusions.without(read_passes_left_out(flags));

    ParameterStore parameters(*backend, model.graph,
                              arguments.positional.size() > 1 ? read_weights(arguments.positional[1], model.graph)
                                                              : calibrated_weights(model.graph, seed));
    Inference network(model.graph, parameters, options);
    do {
        feed_random_batch(network.executor(), model.classes, seed);
        network.executor().run();
    } while (network.widen_after_overflow());

    const std::vector<double> times = time_runs(*backend, network.executor(), runs);
    const double median = times[times.size() / 2], p99 = times[static_cast<size_t>(std::ceil(0.99 * times.size())) - 1];
    const double peak_mib = backend->peak_bytes() / 0x1p20, arena_mib = network.executor().plan().arena_bytes / 0x1p20;
    if (flags.flag("layers")) print_steps(as_json ? stderr : stdout, *backend, network.executor(), runs > 0 ? runs : 5);
    if (flags.flag("tiles"))
        fmt::print(as_json ? stderr : stdout, "{}",
                   cuda::sweep_tiles(*backend, network.executor().plan().steps, runs > 0 ? runs : 30));
    if (as_json)
        fmt::print(
            "{{\"device\": \"{}\", \"batch\": {}, \"median_ms\": {:.4f}, \"p99_ms\": {:.4f}, \"peak_mib\": {:.1f}, "
            "\"activations_mib\": {:.1f}}}\n",
            backend->traits().name, batch, median, p99, peak_mib, arena_mib);
    else
        fmt::print(
            "{}, batch {}: median {:.3f} ms, p99 {:.3f} ms over {} runs; {:.1f} images/s; peak {:.0f} MiB, of which "
            "activations {:.0f}\n",
            trains ? "training step" : "inference", batch, median, p99, times.size(), 1e3 * batch / median, peak_mib,
            arena_mib);
    return 0;
}

const Registration registration([] {
    return Command{
        "bench", "CFG [WEIGHTS]", "Times the network from input tensors to raw outputs, or a whole training step.",
        std::vector<Flag>{{"batch", "N", "images a run (default: 1, or the cfg's mini-batch with -train)"},
                          {"train", "", "time forward, loss, backward and update"},
                          {"layers", "", "also time each step, beside its arithmetic or bandwidth limit"},
                          {"tiles", "", "on a GPU, also time each convolution in other tiles than the chosen one"},
                          {"json", "", "print the result as JSON"},
                          {"runs", "N", "timed runs (default: two seconds' worth)"},
                          {"width", "W", "input width (default: the cfg's)"},
                          {"height", "H", "input height (default: the cfg's)"},
                          without_flag()} +
            device_flags(),
        run};
});

}  // namespace
}  // namespace dusknet::cli
