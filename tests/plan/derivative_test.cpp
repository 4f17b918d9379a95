#include "support/cases.h"
#include "support/harness.h"
#include "support/reference.h"

using namespace dusknet;
using namespace dusknet::test;

namespace {

// The loss is the output's dot product with a fixed random tensor.
void check_gradients(const Case& row, const Graph& graph) {
    const Plan plan = make_plan(graph, {.batch = row.batch, .channel_alignment = 8, .learning = Learning{}});
    const StepRange passes{0, plan.all().end - 1};
    Reference reference(plan);
    const View weights = plan.buffers[static_cast<int>(Storage::parameters)].whole;
    reference.write(weights, random_weights(graph));
    for (const View& input : plan.inputs) reference.write(input, random_values(input.shape.count(), input.buffer));
    const std::vector<float> probe = random_values(plan.output_gradient.shape.count(), 0);
    reference.write(plan.output_gradient, probe);
    reference.run(passes);
    const std::vector<double> gradients = reference.read(plan.buffers[static_cast<int>(Storage::gradients)].whole);

    for (const Parameter& parameter : graph.parameters) {
        if (!parameter.is_learned() || graph.layers[parameter.layer].rate == 0) continue;
        const std::vector<float> direction = random_values(parameter.count(), parameter.offset);
        double* values = reference.at(weights) + parameter.offset;
        const std::vector<double> start(values, values + parameter.count());
        const auto loss_at = [&](double distance) {
            for (int i = 0; i < parameter.count(); ++i) values[i] = start[i] + distance * direction[i];
            reference.run(passes);
            std::ranges::copy(start, values);
            double loss = 0;
            const std::vector<double> output = reference.read(plan.outputs[0]);
            for (size_t i = 0; i < output.size(); ++i) loss += output[i] * probe[i];
            return loss;
        };
        double slope = 0;
        for (int i = 0; i < parameter.count(); ++i) slope += gradients[parameter.offset + i] * direction[i];
        const auto agrees = [&](double step) {
            return std::abs((loss_at(step) - loss_at(-step)) / (2 * step) - slope) <=
                   1e-5 * std::max(1.0, std::abs(slope));
        };
        // Now and then the longer step crosses a rectifier's kink.
        CHECK_MESSAGE((agrees(1e-7) || agrees(3e-9)), row.name, ", layer ", parameter.layer);
    }
}

}  // namespace

// The losses have their own checks, in math/.
TEST_CASE("every op's derivative matches finite differences in double") {
    for (const Case& row : cases())
        if (const Graph graph = model_of(row.cfg).graph; graph.heads().empty() && graph.softmax() == nullptr)
            check_gradients(row, graph);
}

TEST_CASE("random graphs' derivatives match finite differences") {
    for (const Case& row : random_cases(15)) check_gradients(row, model_of(row.cfg).graph);
}
