// Each op's derivative, written once for all devices, and the update that follows.
#include <algorithm>
#include <map>

#include "plan/lowering.h"

namespace dusknet {
namespace {

// The gradient that has reached each node so far.
class Gradients {
public:
    explicit Gradients(Lowering& to) : to_(to), sums_(to.nodes.size()), wanted_(to.nodes.size()) {
        for (size_t i = 0; i < wanted_.size(); ++i) {
            const Node& node = to.graph.nodes[i];
            if (node.layer >= 0 && !to.graph.layers[node.layer].passes_gradient) continue;
            wanted_[i] = learns(node.op) || std::ranges::any_of(node.inputs, [&](int input) { return wanted_[input]; });
        }
    }

    // Whether a parameter that learns lies at or before the node.
    bool wanted(int node) const { return wanted_[node]; }
    View operator[](int node) const { return sums_[node]; }

    void add(int node, const View& part) {
        if (!wanted(node)) return;
        const View earlier = sums_[node];
        sums_[node] = earlier ? to_.like(part) : part;
        if (earlier) to_.emit(step::Sum{part, earlier, sums_[node]});
    }

private:
    bool learns(const Op& op) const {
        if (const auto* it = std::get_if<op::Convolution>(&op)) return to_.learns(it->kernel) || to_.learns(it->bias);
        if (const auto* it = std::get_if<op::BatchNorm>(&op)) return to_.learns(it->scale);
        if (const auto* it = std::get_if<op::Gate>(&op)) return to_.learns(it->squeeze);
        if (const auto* it = std::get_if<op::Share>(&op)) return to_.learns(it->weights);
        return false;
    }

    Lowering& to_;
    std::vector<View> sums_;
    std::vector<bool> wanted_;
};

// Emits the steps that take dy, one node's gradient, to its parameters and inputs.
struct Backward {
    Lowering& to;
    Gradients& gradients;
    int index;
    const Node& node = to.graph.nodes[index];
    const Lowered& forward = to.nodes[index];
    const View dy = gradients[index];

    View input(int i = 0) const { return to.nodes[node.inputs[i]].value; }
    bool wants(int i) const { return gradients.wanted(node.inputs[i]); }
    void pass(int i, const View& gradient) const { gradients.add(node.inputs[i], gradient); }

    // Passes on what step_for(dx) writes, if input i has use for it.
    template <class StepFor>
    void derive(int i, StepFor step_for) const {
        if (!wants(i)) return;
        const View dx = to.like(input(i));
        to.emit(step_for(dx));
        pass(i, dx);
    }

    void operator()(const op::Input& /*op*/) const {}

    void operator()(const op::Convolution& op) const {
        if (op.transposed)
            return derive(0, [&](View dx) {
                return step::Convolve{dy, to.parameter(op.kernel), dx, op.window, op.groups};
            });
        if (to.learns(op.bias)) to.emit(step::BiasBack{dy, to.gradient(op.bias)});
        if (to.learns(op.kernel))
            to.emit(step::ConvolveBackKernel{input(), dy, to.gradient(op.kernel), op.window, op.groups});
        derive(0, [&](View dx) {
            return step::ConvolveBackData{dy, to.parameter(op.kernel), dx, op.window, op.groups};
        });
    }

    void operator()(const op::BatchNorm& op) const {
        View sum_dz, sum_dz_normal;
        if (to.uses_batch_statistics(node)) {
            sum_dz = to.floats(node.shape.channels);
            sum_dz_normal = to.floats(node.shape.channels);
            to.emit(step::NormalizeBackSums{input(), dy, forward.norm, op.activation, sum_dz, sum_dz_normal,
                                            to.gradient(op.shift), to.gradient(op.scale)});
        }
        derive(0, [&](View dx) {
            return step::NormalizeBack{input(), dy, dx, forward.norm, op.activation, sum_dz, sum_dz_normal};
        });
    }

    void operator()(const op::Activate& op) const {
        // Reading a rectifier's output instead of its input leaves the forward step free to fuse.
        const View x = op.activation.curve == Curve::rectifier ? forward.value : input();
        derive(0, [&](View dx) { return step::ActivateBack{x, dy, dx, op.activation}; });
    }

    void operator()(const op::Add& /*op*/) const {
        pass(0, dy);
        pass(1, dy);
    }

    void operator()(const op::Bend& op) const {
        derive(0, [&](View dx) { return step::Bend{input(), dy, dx, op.curve}; });
    }

    void operator()(const op::Multiply& /*op*/) const {
        for (const int i : {0, 1}) derive(i, [&](View dx) { return step::Multiply{dy, input(1 - i), dx}; });
    }

    void operator()(const op::Share& op) const {
        to.emit(step::ShareBack{to.parameter(op.weights), dy, to.gradient(op.weights), op.mixing, op.input});
    }

    void operator()(const op::Remap& op) const {
        const View controls = op.rule.wanders ? to.plan.controls : View{};
        derive(0, [&](View dx) { return step::Remap{dy, dx, controls, op.rule, !op.inverse, index}; });
    }

    void operator()(const op::Concat& /*op*/) const {
        for (int i = 0, first = 0; i < std::ssize(node.inputs); first += input(i++).shape.channels)
            if (wants(i)) pass(i, to.slice(dy, first, input(i).shape.channels));
    }

    void operator()(const op::Slice& op) const {
        const auto zeros = [&](int channels) { return to.map(dy.slice(0, channels).shape, dy.type, Storage::kept); };
        const int after = input().shape.channels - op.first_channel - node.shape.channels;
        std::vector<View> parts = {dy};
        if (op.first_channel > 0) parts.insert(parts.begin(), zeros(op.first_channel));
        if (after > 0) parts.push_back(zeros(after));
        pass(0, to.concat(parts));
    }

    void operator()(const op::Upsample& op) const {
        derive(0, [&](View dx) { return step::UpsampleBack{dy, dx, op.stride, op.scale}; });
    }

    void operator()(const op::SumBlocks& op) const {
        derive(0, [&](View dx) { return step::Upsample{dy, dx, op.stride, op.scale}; });
    }

    void operator()(const op::LocalAverage& op) const {
        derive(0, [&](View dx) { return step::LocalAverageBack{dy, dx, op.window}; });
    }

    void operator()(const op::MaxPool& op) const {
        derive(0, [&](View dx) { return step::MaxPoolBack{dy, forward.saved, dx, op.window}; });
    }

    void operator()(const op::Average& /*op*/) const {
        derive(0, [&](View dx) { return step::AverageBack{dy, dx}; });
    }

    void operator()(const op::Scale& /*op*/) const {
        derive(1, [&](View dgate) { return step::ScaleBackGate{input(0), dy, dgate}; });
        derive(0, [&](View dx) { return step::Scale{dy, input(1), dx}; });
    }

    void operator()(const op::Gate& op) const {
        const View dmeans = to.like(input());
        to.emit(step::GateBack{input(),
                               forward.saved,
                               forward.value,
                               dy,
                               to.like(forward.saved),
                               dmeans,
                               {to.parameter(op.squeeze_bias), to.parameter(op.squeeze), to.parameter(op.excite_bias),
                                to.parameter(op.excite)},
                               {to.gradient(op.squeeze_bias), to.gradient(op.squeeze), to.gradient(op.excite_bias),
                                to.gradient(op.excite)}});
        pass(0, dmeans);
    }

    void operator()(const op::UnitLength& /*op*/) const {
        derive(0, [&](View dx) { return step::UnitLength{input(), dy, dx}; });
    }

    void operator()(const op::Dropout& op) const {
        if (!to.drops_out(node)) return pass(0, dy);
        derive(0, [&](View dx) { return step::Dropout{dy, dx, to.plan.controls, op.probability, index}; });
    }

    void operator()(const op::Detect& /*op*/) const { pass(0, dy); }
    void operator()(const op::Classify& /*op*/) const { pass(0, dy); }
};

// For each loss, the indices of its outputs: each YOLO head alone, and SSD's maps by group.
std::vector<std::vector<int>> outputs_by_loss(const Graph& graph, const std::vector<int>& heads) {
    std::map<int, std::vector<int>> groups;
    for (int i = 0; i < std::ssize(heads); ++i)
        groups[graph.head(heads[i]).coding == Coding::ssd ? graph.group(heads[i]) : i].push_back(i);
    std::vector<std::vector<int>> losses;
    losses.reserve(groups.size());
    for (const auto& [group, outputs] : groups) losses.push_back(outputs);
    return losses;
}

void emit_losses(Lowering& to, Gradients& gradients) {
    Plan& plan = to.plan;
    const auto losses = outputs_by_loss(to.graph, plan.heads);
    const Softmax* softmax = to.graph.softmax();
    plan.report = to.floats(1 + (softmax != nullptr ? 1 : static_cast<int>(losses.size())), Storage::kept);
    if (losses.empty() && softmax == nullptr) {
        plan.output_gradient = to.map(plan.outputs[0].shape, plan.outputs[0].type, Storage::kept);
        return gradients.add(to.graph.outputs()[0], plan.output_gradient);
    }
    const Shape truths{.batch = to.options.batch, .channels = to.options.learning->truth_capacity * Truths::values};
    plan.truths = plan.add_buffer(truths, Type::f32, 1, Storage::kept);
    if (softmax != nullptr) {
        const View dlogits = to.like(plan.outputs[0]);
        to.layer = to.graph.nodes[to.graph.layers.back().output].layer;
        to.emit(step::SoftmaxLoss{plan.outputs[0], plan.truths, dlogits, plan.report.slice(1, 1), *softmax});
        return gradients.add(to.graph.outputs()[0], dlogits);
    }
    for (int index = 0; index < std::ssize(losses); ++index) {
        step::SsdLoss all{.truths = plan.truths, .loss = plan.report.slice(1 + index, 1)};
        for (const int i : losses[index]) {
            all.maps.push_back({plan.outputs[i], to.like(plan.outputs[i]), to.graph.head(plan.heads[i])});
            gradients.add(plan.heads[i], all.maps.back().dlogits);
            to.layer = to.graph.nodes[plan.heads[i]].layer;
        }
        auto [logits, dlogits, head] = all.maps[0];
        if (to.options.learning->holds_to_anchors) head.region.anchor_weight = 0.01F;
        const View weights =
            to.parameter(std::get<op::Detect>(to.graph.nodes[plan.heads[losses[index][0]]].op).class_weights);
        to.emit(head.coding == Coding::ssd ? Work(all)
                                           : step::YoloLoss{logits, all.truths, dlogits, all.loss, head, weights});
    }
}

void emit_update(Lowering& to) {
    const Optimiser& optimiser = to.options.learning->optimiser;
    const auto array = [&](Storage storage) { return to.plan.buffers[static_cast<int>(storage)].whole; };
    step::Update update{array(Storage::parameters),
                        array(Storage::gradients),
                        array(Storage::velocity),
                        optimiser.method == Method::adamw ? array(Storage::energy) : View{},
                        optimiser.keeps_average ? array(Storage::average) : View{},
                        to.plan.controls,
                        to.plan.report.slice(0, 1),
                        {},
                        optimiser};
    for (int i = 0; i < std::ssize(to.graph.parameters); ++i) {
        const Parameter& it = to.graph.parameters[i];
        update.segments.push_back(
            {it.offset, it.count(), to.learns(i) ? to.graph.layers[it.layer].rate : 0, it.role == Role::kernel});
    }
    to.layer = -1;
    to.emit(std::move(update));
}

}  // namespace

void lower_backward(Lowering& lowering) {
    Gradients gradients(lowering);
    emit_losses(lowering, gradients);
    for (int i = static_cast<int>(lowering.nodes.size()); i-- > 0;) {
        lowering.layer = lowering.graph.nodes[i].layer;
        if (gradients[i]) std::visit(Backward{lowering, gradients, i}, lowering.graph.nodes[i].op);
    }
    emit_update(lowering);
}

}  // namespace dusknet
