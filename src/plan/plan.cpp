#include "plan/plan.h"

#include <limits>

#include "core/memory.h"
#include "plan/lanes.h"
#include "plan/lowering.h"
#include "plan/operands.h"
#include "plan/passes.h"
#include "plan/placement.h"

namespace dusknet {
namespace {

std::string to_string(const Plan& plan, const Operand& operand) {
    const View& view = operand.view;
    const Buffer& buffer = plan.buffers[view.buffer];
    if (view.buffer < flat_array_count) return fmt::format(" {}", operand.name);
    const std::string part = view == buffer.whole
                                 ? ""
                                 : fmt::format("[{}:{}]", view.first_channel, view.first_channel + view.shape.channels);
    return fmt::format(" {}=b{}{}", operand.name, view.buffer, part);
}

}  // namespace

PlanOptions plan_options(const Traits& traits, int batch, const std::optional<Learning>& learning) {
    return {batch,
            learning ? traits.training_type : traits.inference_type,
            traits.channel_alignment,
            traits.lanes,
            traits.fusions,
            learning};
}

View Plan::add_buffer(Shape shape, Type type, int alignment, Storage storage) {
    const View whole{.shape = shape,
                     .pitch = round_up(shape.channels, alignment),
                     .type = type,
                     .buffer = static_cast<int>(buffers.size())};
    if (shape.pixels() * whole.pitch > std::numeric_limits<int>::max())
        throw OutOfMemory(fmt::format("{} maps of {}x{}x{} are past the limit of 2^31 values in a tensor", shape.batch,
                                      shape.width, shape.height, shape.channels));
    buffers.push_back({whole, storage});
    return whole;
}

Plan make_plan(const Graph& graph, const PlanOptions& options) {
    Lowering lowering(graph, options);
    lower_forward(lowering);
    if (options.learning) lower_backward(lowering);
    Plan plan = std::move(lowering.plan);
    run_passes(plan, options);
    place_buffers(plan, assign_lanes(plan, options.lanes));
    return plan;
}

std::string to_string(const Plan& plan) {
    std::string text = "step layer lane\n";
    for (size_t i = 0; i < plan.steps.size(); ++i) {
        const Step& step = plan.steps[i];
        std::string inputs, outputs, waits;
        for (const Operand& operand : operands(step.work))
            (operand.access == Access::read ? inputs : outputs) += to_string(plan, operand);
        for (const int other : step.waits_for) waits += fmt::format("{}{}", waits.empty() ? "  after " : ",", other);
        text += fmt::format("{:4} {:5} {:4}  {}{} ->{}{}\n", i, step.layer, step.lane, name_of(step.work), inputs,
                            outputs, waits);
    }
    return text + fmt::format("arena: {:.1f} MiB\n", plan.arena_bytes / 0x1p20);
}

}  // namespace dusknet
