#include "support/parity.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/random.h"
#include "plan/operands.h"
#include "support/reference.h"
#include "train/stand_ins.h"

namespace dusknet::test {
namespace {

// Rounding the operands and the result to the storage type, with a margin.
double tolerance(Type type) { return type == Type::f32 ? 2e-5 : type == Type::f16 ? 1.5e-3 : 1e-2; }

template <class Values>
double size_of_values(const Values& values) {
    double squares = 0;
    for (const double value : values) squares += value * value;
    return std::sqrt(squares);
}

class Lockstep {
public:
    Lockstep(Backend& backend, const Case& row, const PlanOptions& options)
        : row_(row),
          options_(options),
          model_(model_of(row.cfg)),
          parameters_(backend, model_.graph, random_weights(model_.graph)),
          executor_(make_plan(model_.graph, options), parameters_, Executor::Layout::separate),
          reference_(plan_) {
        for (const Buffer& buffer : plan_.buffers)
            if (buffer.whole.data != nullptr && (buffer.storage == Storage::scratch || is_input(buffer.whole)))
                poison(buffer.whole);
        feed_random_batch(executor_, model_.classes, 2);
        if (options.learning) start_in_mid_run();
    }

    void check_all() {
        for (int i = 0; i < std::ssize(plan_.steps); ++i) check(i);
        if (!options_.learning) return;
        // Whatever holds a packed kernel must have followed the update.
        for (int i = 0; i < std::ssize(plan_.steps); ++i)
            if (std::ranges::count(operands(plan_.steps[i].work), "kernel", &Operand::name) > 0) check(i);
    }

private:
    bool is_input(const View& view) const { return std::ranges::count(plan_.inputs, view.buffer, &View::buffer) > 0; }

    void poison(View whole) {
        whole.shape.channels = whole.pitch;
        executor_.write(whole, std::vector<float>(whole.shape.count(), whole.type == Type::u16 ? 60000 : NAN));
    }

    // Gradients and optimiser state that are not zero show whether a step adds to them.
    void start_in_mid_run() {
        const auto& update = std::get<step::Update>(plan_.steps.back().work);
        for (const View& array : {update.gradients, update.velocity, update.energy, update.average}) {
            if (!array) continue;
            std::vector<float> values(array.shape.count());
            Random random(array.buffer);
            for (const step::Segment& segment : update.segments)
                if (segment.rate > 0)
                    std::generate_n(&values[segment.offset], segment.count, [&] { return random.uniform(0, 0.01F); });
            executor_.write(array, values);
        }
        executor_.set_controls({.statistics_weight = 0.3F, .seed = 5});
    }

    // A step long enough for a stale kernel to show.
    void choose_rate(const step::Update& update) {
        const double gradient = size_of_values(executor_.read(update.gradients)) / 2;
        const double clipped = update.optimiser.clip > 0 ? std::min<double>(gradient, update.optimiser.clip) : gradient;
        const float rate = update.energy ? 0.05 : 0.2 * size_of_values(executor_.read(update.parameters)) / clipped;
        executor_.set_controls({rate, 0.5F, 0.3F, 0.25F, 1.5F, 20, 5});
    }

    // Half the size that `count` products of the two would add up to if their signs were random.
    double floor_of_products(const View& a, const View& b, double count) {
        const auto typical = [&](const View& it) {
            return size_of_values(reference_.read(it)) / std::sqrt(it.shape.count());
        };
        return typical(a) * typical(b) * std::sqrt(count) / 2;
    }

    // A sum that nearly cancels is judged against the size of its terms. Before a batch norm, the gradient of a lone
    // factor cancels exactly.
    double floor_for(const Work& work, const Operand& result, const std::vector<Operand>& all) {
        if (const auto* it = std::get_if<step::ScaleBackGate>(&work))
            return floor_of_products(it->x, it->dy, it->x.shape.count());
        if (const auto* it = std::get_if<step::ConvolveBackKernel>(&work);
            it != nullptr && it->dkernel.shape.count() == it->dy.shape.channels)
            return floor_of_products(it->x, it->dy, it->dy.shape.count());
        if (const auto* it = std::get_if<step::Convolve>(&work);
            it != nullptr && it->y.shape.channels == 1 && result.name == "y" && !it->norm)
            return floor_of_products(it->x, it->kernel, cost_of(work).flop / 2);
        if (const auto* it = std::get_if<step::ShareBack>(&work)) return size_of_values(reference_.read(it->dy)) / 2;
        const bool is_mean = result.name == "mean" || result.name == "means";
        const bool is_sum = result.name.starts_with("sum_") || result.name == "dshift" || result.name == "dscale" ||
                            result.name == "dbias";
        if (!is_mean && !is_sum) return 0;
        const auto named = [&](std::string_view name) { return std::ranges::find(all, name, &Operand::name); };
        const auto terms = is_mean ? (named("y") != all.end() ? named("y") : named("x"))
                                   : (named("dx") != all.end() ? named("dx") : named("dy"));
        return size_of_values(reference_.read(terms->view)) / (is_mean ? terms->view.shape.pixels() : 1);
    }

    void check_bystanders(const Work& work, const View& whole, const std::vector<float>& before,
                          const std::string& where) {
        const bool exact = whole.buffer < flat_array_count || std::holds_alternative<step::Copy>(work);
        std::vector<bool> owned(whole.pitch + options_.channel_alignment);
        for (const Operand& it : operands(work))
            if (it.access != Access::read && it.view.buffer == whole.buffer)
                std::fill_n(owned.begin() + it.view.first_channel,
                            round_up(it.view.shape.channels, exact ? 1 : options_.channel_alignment), true);
        const std::vector<float> after = executor_.read(whole);
        size_t changed = 0;
        for (size_t i = 0; i < after.size(); ++i)
            changed += !owned[i % whole.shape.channels] &&
                       std::bit_cast<uint32_t>(after[i]) != std::bit_cast<uint32_t>(before[i]);
        CHECK_MESSAGE(changed == 0, where, ": wrote outside its channels");
    }

    void check(int index) {
        const Work& work = plan_.steps[index].work;
        const auto* update = std::get_if<step::Update>(&work);
        if (update != nullptr) choose_rate(*update);
        const std::vector<Operand> all = operands(work);
        std::vector<std::vector<float>> before(all.size());
        for (size_t i = 0; i < all.size(); ++i) {
            if (all[i].access != Access::write) reference_.write(all[i].view, executor_.read(all[i].view));
            if (all[i].access != Access::read) before[i] = executor_.read(plan_.buffers[all[i].view.buffer].whole);
        }
        executor_.program().run({index, index + 1});
        reference_.run(work);

        for (size_t i = 0; i < all.size(); ++i) {
            const Operand& result = all[i];
            if (result.access == Access::read) continue;
            const std::string where =
                fmt::format("\"{}\" {}, step {}: {} of {} {}", row_.name, options_.learning ? "training" : "inference",
                            index, result.name, name_of(work), executor_.program().describe(index));
            const double limit =
                result.view.type == Type::u16 ? 0 : tolerance(update != nullptr ? Type::f32 : options_.type);
            const double error = relative_error(executor_.read(result.view), reference_.read(result.view),
                                                std::max(1e-30, floor_for(work, result, all)));
            CHECK_MESSAGE(error <= limit, where);
            check_bystanders(work, plan_.buffers[result.view.buffer].whole, before[i], where);
        }
    }

    const Case& row_;
    const PlanOptions& options_;
    Model model_;
    ParameterStore parameters_;
    Executor executor_;
    const Plan& plan_ = executor_.plan();
    Reference reference_;
};

}  // namespace

PlanOptions options_for(const Backend& backend, const Case& row, Job job, Type type) {
    PlanOptions options = plan_options(backend.traits(), row.batch);
    options.type = type;
    if (job == Job::training) options.learning = Learning{model_of(row.cfg).training.optimiser, 4, 0, true};
    return options;
}

void check_each_step(Backend& backend, const Case& row, const PlanOptions& options) {
    Lockstep(backend, row, options).check_all();
}

void check_parity(Backend& backend, const Case& row, Type inference, Type training, Fusions without) {
    for (PlanOptions options :
         {options_for(backend, row, Job::inference, inference), options_for(backend, row, Job::training, training)}) {
        options.fusions = options.fusions.without(without);
        check_each_step(backend, row, options);
    }
}

Results run_whole(Backend& backend, const Case& row, const PlanOptions& options) {
    const Model model = model_of(row.cfg);
    const Weights weights = random_weights(model.graph);
    ParameterStore parameters(backend, model.graph, weights);
    Executor executor(make_plan(model.graph, options), parameters);
    const Plan& plan = executor.plan();
    feed_random_batch(executor, model.classes, 2);

    Results results;
    const int end = plan.all().end - (options.learning ? 1 : 0);
    if (options.learning) executor.set_controls({.rate = 0.01F, .statistics_weight = 0.1F});
    executor.program().run({0, end});
    for (const View& output : plan.outputs)
        std::ranges::copy(executor.read(output), std::back_inserter(results.outputs));
    if (!options.learning) return results;
    results.gradients = parameters.download(Storage::gradients);
    executor.program().run({end, end + 1});
    results.report = executor.read(plan.report);
    results.change = parameters.download(Storage::parameters);
    std::ranges::transform(results.change, weights, results.change.begin(), std::minus());
    return results;
}

}  // namespace dusknet::test
