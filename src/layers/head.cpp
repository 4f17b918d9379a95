// What all detection layers do once they have read their own keys.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

void require_channels(Section& section, Builder& net, Value logits, const DetectionHead& head) {
    const int needed = head.slot_count * head.values_per_slot();
    if (logits.shape.channels == needed) return;
    const int layer = net.graph().nodes[logits.node].layer;
    const bool is_convolution = layer >= 0 && net.graph().layers[layer].type == "convolutional";
    section.reject(
        "classes",
        fmt::format(
            "with classes={0} and {1} boxes a cell needs {1} x (5 + {0}) = {2} channels, but gets {3}{4}", head.classes,
            head.slot_count, needed, logits.shape.channels,
            is_convolution ? fmt::format("; set filters={} in {}", needed, net.graph().describe_layer(layer)) : ""));
}

// A new head starts near its anchors. YOLO's also finds an object in only one prediction of a few hundred, so that
// the first steps are not spent unlearning thousands of false boxes.
void start_quietly(Graph& graph, Value logits, const DetectionHead& head) {
    const auto* convolution = std::get_if<op::Convolution>(&graph.nodes[logits.node].op);
    if (convolution == nullptr || convolution->bias == no_parameter ||
        !graph.parameters[convolution->bias].start.empty())
        return;
    graph.parameters[convolution->kernel].deviation *= 0.1F;
    std::vector<float>& bias = graph.parameters[convolution->bias].start;
    bias.assign(logits.shape.channels, 0);
    // The gradient of [region]'s objectness has the logistic's slope in it, so a low start would be slow to leave.
    if (head.coding != Coding::yolo || head.new_coords) return;
    const float prior = std::clamp(1.0F / static_cast<float>(logits.shape.area() * head.slot_count), 1e-3F, 1e-2F);
    for (int slot = 0; slot < head.slot_count; ++slot)
        bias[slot * head.values_per_slot() + DetectionHead::objectness] = std::log(prior / (1 - prior));
}

}  // namespace

int read_classes(Section& section) { return section.integer("classes", {.fallback = 20, .min = 1, .max = 1 << 20}); }

Value emit_head(Section& section, Builder& net, op::Detect op) {
    const Value logits = net.previous();
    DetectionHead& head = op.head;
    head.classes = read_classes(section);
    section.reject_unread_keys();
    if (const std::vector<int> earlier = net.graph().heads(); !earlier.empty()) {
        const DetectionHead& first = net.graph().head(earlier[0]);
        if (first.coding != head.coding)
            section.reject("", "cannot be mixed with another kind of detection layer; use one kind");
        if (first.classes != head.classes)
            section.reject("classes",
                           fmt::format("has classes={}, but an earlier detection layer has {}; make them equal",
                                       head.classes, first.classes));
    }
    net.model().classes = head.classes;
    require_channels(section, net, logits, head);
    start_quietly(net.graph(), logits, head);
    return net.emit(op, {logits}, logits.shape);
}

}  // namespace dusknet::layers
