// Each op's forward steps.
#include "graph/in_use.h"
#include "plan/lowering.h"

namespace dusknet {
namespace {

// Emits one node's steps and returns its value.
struct Forward {
    Lowering& to;
    int index;
    const Node& node = to.graph.nodes[index];
    Lowered& result = to.nodes[index];

    View input(int i = 0) const { return to.nodes[node.inputs[i]].value; }
    View output() const { return to.map(node.shape, to.options.type); }
    View emit(Work work, const View& y) const {
        to.emit(std::move(work));
        return y;
    }

    View operator()(const op::Input& /*op*/) const {
        return to.plan.inputs.emplace_back(to.map(node.shape, to.options.type, Storage::kept));
    }

    View operator()(const op::Convolution& op) const {
        const View y = output();
        if (op.transposed)
            return emit(step::ConvolveBackData{input(), to.parameter(op.kernel), y, op.window, op.groups}, y);
        return emit(step::Convolve{input(), to.parameter(op.kernel), y, op.window, op.groups, to.parameter(op.bias)},
                    y);
    }

    View operator()(const op::BatchNorm& op) const {
        Norm& norm = result.norm;
        norm = {to.parameter(op.mean), to.parameter(op.variance), to.parameter(op.scale), to.parameter(op.shift)};
        if (to.uses_batch_statistics(node)) {
            const View mean = to.floats(node.shape.channels), variance = to.floats(node.shape.channels);
            to.emit(step::Moments{input(), mean, variance, norm.mean, norm.variance, to.plan.controls});
            norm.mean = mean;
            norm.variance = variance;
        }
        const View y = output();
        return emit(step::Normalize{input(), y, norm, op.activation}, y);
    }

    View operator()(const op::Activate& op) const {
        const View y = output();
        return emit(step::Sum{.a = input(), .y = y, .activation = op.activation}, y);
    }

    View operator()(const op::Add& /*op*/) const {
        const View y = output();
        return emit(step::Sum{input(0), input(1), y}, y);
    }

    View operator()(const op::Bend& op) const {
        const View y = output();
        return emit(step::Bend{input(), {}, y, op.curve}, y);
    }

    View operator()(const op::Multiply& /*op*/) const {
        const View y = output();
        return emit(step::Multiply{input(0), input(1), y}, y);
    }

    View operator()(const op::Share& op) const {
        const View y = to.map(node.shape, Type::f32);
        const Mixing mixing = to.options.learning ? op.mixing : in_inference(op.mixing);
        return emit(step::Share{to.parameter(op.weights), y, mixing, op.input}, y);
    }

    View operator()(const op::Remap& op) const {
        const View y = output();
        return emit(step::Remap{input(), y, op.rule.wanders ? to.plan.controls : View{}, op.rule, op.inverse, index},
                    y);
    }

    View operator()(const op::Concat& /*op*/) const {
        std::vector<View> parts(node.inputs.size());
        for (int i = 0; i < std::ssize(parts); ++i) parts[i] = input(i);
        return to.concat(parts);
    }

    View operator()(const op::Slice& op) const { return to.slice(input(), op.first_channel, node.shape.channels); }

    View operator()(const op::Upsample& op) const {
        const View y = output();
        return emit(step::Upsample{input(), y, op.stride, op.scale}, y);
    }

    View operator()(const op::SumBlocks& op) const {
        const View y = output();
        return emit(step::UpsampleBack{input(), y, op.stride, op.scale}, y);
    }

    View operator()(const op::LocalAverage& op) const {
        const View y = output();
        return emit(step::LocalAverage{input(), y, op.window}, y);
    }

    View operator()(const op::MaxPool& op) const {
        const View y = output();
        if (to.options.learning) result.saved = to.map(node.shape, Type::u16);
        return emit(step::MaxPool{input(), y, result.saved, op.window}, y);
    }

    View operator()(const op::Average& op) const {
        const View y = op.in_float ? to.map(node.shape, Type::f32) : output();
        return emit(step::Average{input(), y}, y);
    }

    View operator()(const op::Scale& /*op*/) const {
        const View y = output();
        return emit(step::Scale{input(0), input(1), y}, y);
    }

    View operator()(const op::Gate& op) const {
        const step::GateWeights weights{to.parameter(op.squeeze_bias), to.parameter(op.squeeze),
                                        to.parameter(op.excite_bias), to.parameter(op.excite)};
        result.saved = to.map(weights.squeeze_bias.shape, Type::f32);
        const View gate = to.like(input());
        return emit(step::Gate{input(), result.saved, gate, weights}, gate);
    }

    View operator()(const op::UnitLength& /*op*/) const {
        const View y = output();
        return emit(step::UnitLength{.x = input(), .y = y}, y);
    }

    View operator()(const op::Dropout& op) const {
        if (!to.drops_out(node)) return input();
        const View y = output();
        return emit(step::Dropout{input(), y, to.plan.controls, op.probability, index}, y);
    }

    View operator()(const op::Detect& /*op*/) const { return input(); }
    View operator()(const op::Classify& /*op*/) const { return input(); }
};

}  // namespace

void lower_forward(Lowering& lowering) {
    const Graph& graph = lowering.graph;
    Plan& plan = lowering.plan;
    plan.heads = lowering.options.learning || lowering.options.every_head ? graph.heads() : graph.final_heads();
    const std::vector<int> outputs = plan.heads.empty() ? graph.outputs() : plan.heads;
    const std::vector<bool> needed = needed_nodes(graph, outputs);
    for (int i = 0; i < std::ssize(graph.nodes); ++i) {
        lowering.layer = graph.nodes[i].layer;
        if (needed[i]) lowering.nodes[i].value = std::visit(Forward{lowering, i}, graph.nodes[i].op);
    }
    for (const int node : outputs) {
        const View output = plan.outputs.emplace_back(lowering.nodes[node].value);
        plan.buffers[output.buffer].storage = Storage::kept;
    }
}

}  // namespace dusknet
