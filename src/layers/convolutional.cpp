#include <fmt/core.h>

#include <algorithm>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

Window read_window(Section& section) {
    Window window;
    window.size = section.integer("size", {.fallback = 1, .min = 1, .max = widest_window});
    const int stride = section.integer("stride", {.fallback = 1, .min = 1, .max = widest_window});
    window.stride_x = section.integer("stride_x", {.fallback = stride, .min = 1, .max = widest_window});
    window.stride_y = section.integer("stride_y", {.fallback = stride, .min = 1, .max = widest_window});
    const int dilation = section.integer("dilation", {.fallback = 1, .min = 1, .max = widest_window});
    window.dilation = window.size == 1 ? 1 : dilation;
    const int padding = section.integer("padding", {.fallback = 0, .min = 0, .max = widest_window});
    window.padding = (section.flag("pad") ? window.size / 2 : padding) * window.dilation;
    return window;
}

// Darknet leaves the dilation out of the size.
Shape output_shape(Section& section, Shape input, Window window, int filters) {
    const int reach = 2 * window.padding / window.dilation - window.size;
    if (input.width + reach < 0 || input.height + reach < 0)
        section.reject("size",
                       fmt::format("size={} does not fit its {} input; add pad=1, or enlarge the network's input",
                                   window.size, to_string(input)));
    return {1, (input.height + reach) / window.stride_y + 1, (input.width + reach) / window.stride_x + 1, filters};
}

// In a weights file's order: the bias, batch norm's three if it has them, and the kernel.
std::vector<int> new_parameters(Builder& net, Shape kernel, bool normalises) {
    std::vector<int> all = {net.parameter(Role::bias, kernel.batch)};
    if (normalises)
        for (const Role role : {Role::scale, Role::mean, Role::variance})
            all.push_back(net.parameter(role, kernel.batch));
    all.push_back(net.kernel(kernel.batch, kernel.width, kernel.channels));
    return all;
}

std::vector<int> shared_parameters(Section& section, Builder& net, std::string_view key, Shape kernel,
                                   bool normalises) {
    const Graph& graph = net.graph();
    const std::vector<int> layers = net.earlier_layers(key);
    if (layers.size() != 1 || graph.layers[layers[0]].type != "convolutional")
        section.reject(key, fmt::format("{}= takes one earlier [convolutional]", key));
    // That layer may share in its turn, so its kernel leads to the owner.
    const Node& product = *std::ranges::find(graph.nodes, layers[0], &Node::layer);
    const Parameter& theirs = graph.parameters[std::get<op::Convolution>(product.op).kernel];
    std::vector<int> all;
    for (int i = 0; i < std::ssize(graph.parameters); ++i)
        if (graph.parameters[i].layer == theirs.layer) all.push_back(i);
    const auto describe = [](Shape it, bool with_norm) {
        return fmt::format("{} filters of {}{}", it.batch, to_string(it), with_norm ? " with batch norm" : "");
    };
    if (theirs.shape != kernel || (all.size() > 2) != normalises)
        section.reject(key, fmt::format("needs {}, but {} has {}; make them alike", describe(kernel, normalises),
                                        graph.describe_layer(layers[0]), describe(theirs.shape, all.size() > 2)));
    return all;
}

}  // namespace

// [convolutional]: activation(batch_norm(conv(x))), or activation(conv(x) + bias).
Value convolutional(Section& section, Builder& net) {
    const Value x = net.previous();
    const int filters = section.integer("filters", {.fallback = 1, .min = 1, .max = 1 << 20});
    const int groups = section.integer("groups", {.fallback = 1, .min = 1});
    const Window window = read_window(section);
    const bool normalises = section.flag("batch_normalize") || section.flag("cbn");
    const Nonlinearity activation = read_activation(section, net, {Curve::logistic});
    net.refuse_switches({"xnor", "binary", "bin_output", "antialiasing", "coordconv", "deform", "sway", "rotate",
                         "stretch", "stretch_sway"});
    net.refuse_in_training({"assisted_excitation", "grad_centr", "reverse", "cbn", "clip"});
    section.ignore({"stream", "wait_stream"});  // the plan chooses its own
    net.layer().flipped = section.flag("flipped");
    const char* share_key = section.has("share_index") ? "share_index" : "share";
    const bool shares = section.has(share_key);
    section.reject_unread_keys();  // first, since a misspelt key is the likeliest reason for shapes not to fit
    if (x.shape.channels % groups != 0 || filters % groups != 0)
        section.reject("groups", fmt::format("groups={} must divide both the input's {} channels and filters={}",
                                             groups, x.shape.channels, filters));
    const Shape shape = output_shape(section, x.shape, window, filters);
    net.layer().detail = fmt::format("{0}x{0}/{1}{2}{3} {4}", window.size, window.stride_x,
                                     groups > 1 ? fmt::format(" groups {}", groups) : "", normalises ? " bn" : "",
                                     section.text("activation").value_or("logistic"));

    const Shape kernel{filters, window.size, window.size, x.shape.channels / groups};
    const std::vector<int> own = shares ? shared_parameters(section, net, share_key, kernel, normalises)
                                        : new_parameters(net, kernel, normalises);
    const Value product =
        net.emit(op::Convolution{window, groups, own.back(), normalises ? no_parameter : own[0]}, {x}, shape);
    if (!normalises) return net.activate(product, activation);
    const Value normal = net.emit(op::BatchNorm{own[0], own[1], own[2], own[3], activation.fused}, {product}, shape);
    return net.activate(normal, {{}, activation.rare});
}

Value batchnorm(Section& /*section*/, Builder& net) {
    const Value x = net.previous();
    return net.batch_norm(x, net.parameter(Role::bias, x.shape.channels), {});
}

}  // namespace dusknet::layers
