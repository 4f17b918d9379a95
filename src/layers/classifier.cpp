// The sections that end a classifier.
#include <fmt/core.h>

#include "layers/sections.h"

namespace dusknet::layers {

// [connected]: a 1x1 convolution of the flattened input. Unlike a convolution's, its batch norm follows it in a file.
Value connected(Section& section, Builder& net) {
    const Value x = flatten(net, net.previous());
    const Shape shape{.channels = section.integer("output", {.fallback = 1, .min = 1, .max = 1 << 20})};
    const bool normalises = section.flag("batch_normalize");
    const Nonlinearity activation = read_activation(section, net, {Curve::logistic});
    net.layer().detail = fmt::format("{}{}", normalises ? "bn " : "", section.text("activation").value_or("logistic"));

    const int bias = net.parameter(Role::bias, shape.channels),
              matrix = net.kernel(shape.channels, 1, x.shape.channels);
    const Value product = net.emit(op::Convolution{{}, 1, matrix, normalises ? no_parameter : bias}, {x}, shape);
    if (!normalises) return net.activate(product, activation);
    return net.activate(net.batch_norm(product, bias, activation.fused), {{}, activation.rare});
}

Value softmax(Section& section, Builder& net) {
    const Value logits = net.previous();
    Softmax rule{static_cast<int>(logits.shape.count()), section.integer("groups", {.fallback = 1, .min = 1}),
                 section.number("temperature", {.fallback = 1, .min = 1e-6F}), net.model().training.label_smoothing};
    if (rule.classes % rule.groups != 0)
        section.reject("groups", fmt::format("groups={} does not divide its {} inputs", rule.groups, rule.classes));
    if (!net.graph().heads().empty()) section.reject("", "cannot be mixed with detection layers; use one kind");
    net.refuse_keys({"tree"});
    net.refuse_switches({"spatial"});
    net.refuse_in_training({"noloss"});
    net.model().classes = rule.classes;
    return net.emit(op::Classify{rule}, {logits}, logits.shape);
}

// [cost] changes nothing: after [softmax], the gradient of its squared error is the one that [softmax] gives alone.
Value cost(Section& section, Builder& net) {
    net.training_keys({&section}, [&] {
        section.choice<int>("type", 0, {{"sse", 0}, {"masked", 0}});
        if (section.number("scale", {.fallback = 1}) != 1)
            section.reject("scale", "training with scale is not implemented; scale learning_rate instead");
    });
    net.refuse_in_training({"ratio", "thresh"});
    const Graph& graph = net.graph();
    const int before = net.layer_index() > 0 ? graph.layers[net.layer_index() - 1].output : -1;
    return before >= 0 && std::holds_alternative<op::Classify>(graph.nodes[before].op) ? net.value(before)
                                                                                       : net.previous();
}

}  // namespace dusknet::layers
