#include "io/onnx/network.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "graph/in_use.h"
#include "io/onnx/curves.h"

namespace dusknet::onnx {
namespace {

constexpr int channel_axis = 1, row_axis = 2, column_axis = 3;

// ONNX derives an output's side from the padding at both ends, where a Window has only the first.
struct Fit {
    int padding_after, side;  // the side is too long if even no padding leaves more windows than wanted
};

Fit fit(const Window& window, int stride, int input, int wanted) {
    const int room = input + window.padding - (window.size - 1) * window.dilation - 1;
    const int least = (wanted - 1) * stride - room;
    // Equal padding has the fastest kernels, so it is kept wherever it gives the right side.
    const bool is_even = window.padding >= least && window.padding < least + stride;
    const int after = is_even ? window.padding : std::max(least, 0);
    return {after, (room + after) / stride + 1};
}

std::vector<Message> window_attributes(const Window& window, int below, int right) {
    return {integers_attribute("kernel_shape", {window.size, window.size}),
            integers_attribute("strides", {window.stride_y, window.stride_x}),
            integers_attribute("pads", {window.padding, window.padding, below, right})};
}

// Each is written once, however many layers share it.
class Parameters {
public:
    Parameters(Writer& to, const Graph& graph, const Weights& weights) : to_(to), graph_(graph), weights_(weights) {}

    std::span<const float> values(int index) const {
        const Parameter& it = graph_.parameters[index];
        return std::span(weights_).subspan(it.offset, it.count());
    }

    Tensor vector(int index) {
        Tensor& it = written_[index];
        if (it.empty()) it = to_.constant({std::ssize(values(index))}, values(index));
        return it;
    }

    // From [filter][row][column][channel] to [filter][channel][row][column].
    Tensor kernel(int index, int filters, int size) {
        Tensor& it = written_[index];
        if (!it.empty()) return it;
        const std::span<const float> ours = values(index);
        const int64_t taps = size * size, channels = std::ssize(ours) / filters / taps;
        std::vector<float> theirs;
        theirs.reserve(ours.size());
        for (int64_t filter = 0; filter < filters; ++filter)
            for (int64_t channel = 0; channel < channels; ++channel)
                for (int64_t tap = 0; tap < taps; ++tap)
                    theirs.push_back(ours[(filter * taps + tap) * channels + channel]);
        return it = to_.constant({filters, channels, size, size}, theirs);
    }

private:
    Writer& to_;
    const Graph& graph_;
    const Weights& weights_;
    std::map<int, Tensor> written_;
};

// Writes one node, and returns its value.
struct Translation {
    Writer& to;
    Parameters& parameters;
    std::vector<Tensor> inputs;
    Shape from, shape;  // of the first input, and of the result

    const Tensor& x() const { return inputs[0]; }

    // The top left of a map that has so many rows and columns.
    Tensor cropped(Tensor map, int rows, int columns) const {
        if (rows > shape.height) map = to.slice(map, row_axis, 0, shape.height);
        return columns > shape.width ? to.slice(map, column_axis, 0, shape.width) : map;
    }

    // Zeros after a map of the shape `it`, up to the result's.
    Tensor padded(const Tensor& map, Shape it) const {
        if (it == shape) return map;
        return to.node("Pad", {map, to.integers({0, 0, 0, 0, 0, shape.channels - it.channels, shape.height - it.height,
                                                 shape.width - it.width})});
    }

    Tensor slide(std::string_view op, const Window& window, const std::vector<Tensor>& operands,
                 const std::vector<Message>& more = {}) const {
        const Fit down = fit(window, window.stride_y, from.height, shape.height);
        const Fit across = fit(window, window.stride_x, from.width, shape.width);
        std::vector<Message> attributes = window_attributes(window, down.padding_after, across.padding_after);
        attributes.insert(attributes.end(), more.begin(), more.end());
        return cropped(to.node(op, operands, attributes), down.side, across.side);
    }

    Tensor repeated(const Tensor& map, int stride) const {
        const float factor = stride, scales[] = {1, 1, factor, factor};
        return to.node("Resize", {map, "", to.constant({4}, scales)},
                       {text_attribute("mode", "nearest"), text_attribute("nearest_mode", "floor"),
                        text_attribute("coordinate_transformation_mode", "asymmetric")});
    }

    Tensor transposed(const op::Convolution& op) const {
        const Window& window = op.window;
        std::vector<Message> attributes = window_attributes(window, window.padding, window.padding);
        attributes.push_back(integer_attribute("group", op.groups));
        const int overlap = window.size - 2 * window.padding;
        const Tensor kernel = parameters.kernel(op.kernel, from.channels, window.size);
        return cropped(to.node("ConvTranspose", {x(), kernel}, attributes),
                       (from.height - 1) * window.stride_y + overlap, (from.width - 1) * window.stride_x + overlap);
    }

    Tensor convolved(const op::Convolution& op) const {
        std::vector<Tensor> operands{x(), parameters.kernel(op.kernel, shape.channels, op.window.size)};
        if (op.bias != no_parameter) operands.push_back(parameters.vector(op.bias));
        return slide("Conv", op.window, operands,
                     {integers_attribute("dilations", {op.window.dilation, op.window.dilation}),
                      integer_attribute("group", op.groups)});
    }

    // Each value goes to the top left of its block, among zeros.
    Tensor scattered(int stride) const {
        const Shape blocks{1, from.height * stride, from.width * stride, from.channels};
        std::vector<float> corners(blocks.area());
        for (int i = 0; i < blocks.area(); ++i) corners[i] = i / blocks.width % stride == 0 && i % stride == 0;
        const Tensor mask = to.constant({1, 1, blocks.height, blocks.width}, corners);
        return padded(to.node("Mul", {repeated(x(), stride), mask}), blocks);
    }

    Tensor space_to_depth(int stride, Shape deep) const {
        const auto recast = [&](const Tensor& map, Shape before, Shape after) {
            return before == after ? map : to.reshape(map, planar(after));
        };
        if (stride == 1) {
            const Shape whole{1, shape.height, shape.width, static_cast<int>(from.count() / shape.area())};
            return padded(recast(x(), from, whole), whole);
        }
        const Shape wide{1, deep.height * stride, deep.width * stride, deep.channels / (stride * stride)};
        return recast(to.node("SpaceToDepth", {recast(x(), from, wide)}, {integer_attribute("blocksize", stride)}),
                      deep, shape);
    }

    Tensor operator()(const op::Convolution& op) const { return op.transposed ? transposed(op) : convolved(op); }

    // Runtimes fold it into the convolution, so layers that share a kernel still do in the file.
    Tensor operator()(const op::BatchNorm& op) const {
        const std::vector<Tensor> operands{x(), parameters.vector(op.scale), parameters.vector(op.shift),
                                           parameters.vector(op.mean), parameters.vector(op.variance)};
        return activate(to, op.activation, to.node("BatchNormalization", operands, {real_attribute("epsilon", 1e-5F)}));
    }

    Tensor operator()(const op::Activate& op) const { return activate(to, op.activation, x()); }
    Tensor operator()(const op::Bend& op) const { return bend(to, op.curve, x()); }
    Tensor operator()(const op::Add& /*op*/) const { return to.node("Add", inputs); }
    Tensor operator()(const op::Multiply& /*op*/) const { return to.node("Mul", inputs); }
    Tensor operator()(const op::Scale& /*op*/) const { return to.node("Mul", inputs); }
    Tensor operator()(const op::Average& /*op*/) const { return to.node("GlobalAveragePool", inputs); }
    Tensor operator()(const op::MaxPool& op) const { return slide("MaxPool", op.window, inputs); }
    Tensor operator()(const op::Upsample& op) const { return to.times(repeated(x(), op.stride), op.scale); }

    Tensor operator()(const op::Share& op) const {
        const Mixing mixing = in_inference(op.mixing);
        const std::span<const float> weights = parameters.values(op.weights);
        std::vector<float> shares(shape.channels);
        for (int c = 0; c < shape.channels; ++c)
            shares[c] = mixing.share([&](int i) { return weights[i * mixing.columns + c % mixing.columns]; }, op.input);
        return to.constant({1, shape.channels, 1, 1}, shares);
    }

    Tensor operator()(const op::Remap& op) const {
        const Remapping& rule = op.rule;
        if (rule.move == Move::blocks) return space_to_depth(rule.stride, rule.deep);
        if (op.inverse) return scattered(rule.stride);
        const Tensor rows = to.slice(x(), row_axis, rule.top, shape.height, rule.stride);
        return to.slice(rows, column_axis, rule.left, shape.width, rule.stride);
    }

    Tensor operator()(const op::Concat& /*op*/) const {
        return to.node("Concat", inputs, {integer_attribute("axis", channel_axis)});
    }

    Tensor operator()(const op::Slice& op) const {
        return to.slice(x(), channel_axis, op.first_channel, shape.channels);
    }

    Tensor operator()(const op::LocalAverage& op) const {
        return slide("AveragePool", op.window, inputs, {integer_attribute("count_include_pad", 0)});
    }

    Tensor operator()(const op::SumBlocks& op) const {
        const Window block{op.stride, op.stride, op.stride};
        return to.times((*this)(op::LocalAverage{block}), op.scale * block.taps());
    }

    Tensor operator()(const op::Gate& op) const {
        const auto connect = [&](const Tensor& means, int kernel, int bias) {
            const int filters = static_cast<int>(parameters.values(bias).size());
            return to.node("Conv", {means, parameters.kernel(kernel, filters, 1), parameters.vector(bias)},
                           window_attributes({}, 0, 0));
        };
        const Tensor hidden = to.node("Relu", {connect(x(), op.squeeze, op.squeeze_bias)});
        return to.node("Sigmoid", {connect(hidden, op.excite, op.excite_bias)});
    }

    Tensor operator()(const op::UnitLength& /*op*/) const {
        const Tensor squares = to.node("ReduceSum", {to.node("Mul", {x(), x()}), to.integers({channel_axis})},
                                       {integer_attribute("keepdims", 1)});
        return to.node("Div", {x(), to.node("Sqrt", {to.plus(squares, 1e-10F)})});
    }

    Tensor operator()(const op::Input& /*op*/) const { return x(); }
    Tensor operator()(const op::Dropout& /*op*/) const { return x(); }
    Tensor operator()(const op::Detect& /*op*/) const { return x(); }
    Tensor operator()(const op::Classify& /*op*/) const { return x(); }
};

}  // namespace

std::vector<Tensor> write_network(Writer& to, const Graph& graph, const Weights& weights,
                                  const std::vector<std::string>& inputs, const std::vector<int>& wanted) {
    Parameters parameters(to, graph, weights);
    const std::vector<bool> needed = needed_nodes(graph, wanted);
    std::vector<Tensor> values(graph.nodes.size());
    auto next_input = inputs.begin();
    for (size_t i = 0; i < values.size(); ++i) {
        if (!needed[i]) continue;
        const Node& node = graph.nodes[i];
        Translation translation{to, parameters, {}, {}, node.shape};
        if (std::holds_alternative<op::Input>(node.op))
            translation.inputs = {to.input(*next_input++, planar(node.shape))};
        for (const int input : node.inputs) translation.inputs.push_back(values[input]);
        if (!node.inputs.empty()) translation.from = graph.nodes[node.inputs[0]].shape;
        to.set_scope(node.layer < 0 ? "net" : fmt::format("layer{}", node.layer));
        values[i] = std::visit(translation, node.op);
    }
    std::vector<Tensor> results;
    results.reserve(wanted.size());
    for (const int node : wanted) results.push_back(values[node]);
    return results;
}

}  // namespace dusknet::onnx
