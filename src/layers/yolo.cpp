#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

void read_anchors(Section& section, const Model& model, YoloHead& head) {
    section.required_text("anchors");
    const std::vector<float> anchors = section.numbers("anchors");
    const int pairs = static_cast<int>(anchors.size() / 2);
    head.anchor_count = section.integer("num", {.fallback = pairs, .min = 1, .max = YoloHead::max_anchors});
    if (anchors.size() % 2 != 0 || pairs < head.anchor_count || pairs == 0)
        section.reject("anchors",
                       fmt::format("anchors has {} numbers, but needs a width and a height for each of num={}",
                                   anchors.size(), head.anchor_count));
    if (head.anchor_count > YoloHead::max_anchors)
        section.reject("anchors", fmt::format("takes at most {} anchors", YoloHead::max_anchors));
    if (std::ranges::min(anchors) <= 0) section.reject("anchors", "anchors are sizes in input pixels, all above 0");
    for (int i = 0; i < head.anchor_count; ++i) {
        head.anchor_width[i] = anchors[2 * i] / model.width;
        head.anchor_height[i] = anchors[2 * i + 1] / model.height;
    }

    std::vector<int> mask = section.integers("mask");
    if (mask.empty()) {
        mask.resize(head.anchor_count);
        std::iota(mask.begin(), mask.end(), 0);
    }
    if (std::ranges::min(mask) < 0 || std::ranges::max(mask) >= head.anchor_count ||
        mask.size() > YoloHead::max_anchors)
        section.reject("mask", fmt::format("mask picks among num={} anchors, so its entries run from 0 to {}",
                                           head.anchor_count, head.anchor_count - 1));
    head.slot_count = static_cast<int>(mask.size());
    std::ranges::copy(mask, head.mask);
}

void read_loss(Section& section, Builder& net, YoloHead& head) {
    net.training_keys({&section}, [&] {
        head.ignore_thresh = section.number("ignore_thresh", {.fallback = 0.5F, .min = 0});
        head.truth_thresh = section.number("truth_thresh", {.fallback = 1, .min = 0});
        head.iou_thresh = section.number("iou_thresh", {.fallback = 1, .min = 0});
        head.box_weight = section.number("iou_normalizer", {.fallback = 0.75F, .min = 0});
        head.objectness_weight = section.number("obj_normalizer", {.fallback = 1, .min = 0});
        head.label_smoothing = section.number("label_smooth_eps", {.fallback = 0, .min = 0, .max = 1});
        if (const std::string loss = section.text("iou_loss").value_or("mse"); loss != "mse")
            section.reject("iou_loss", fmt::format("training with iou_loss={} is not implemented; for YOLOv3's loss "
                                                   "remove iou_loss and iou_normalizer",
                                                   loss));
        if (section.has("counters_per_class"))
            section.reject("counters_per_class",
                           "training with counters_per_class is not implemented; remove the line");
    });
    net.refuse_in_training({"objectness_smooth", "focal_loss"});
    // Without the keys refused above, Darknet ignores the first two. We keep every box, whatever `max` says.
    // Darknet takes the rest from the last detection layer only.
    section.ignore({"cls_normalizer", "max_delta", "max", "jitter", "random", "resize"});
}

float read_nms_exponent(Section& section) {
    const float beta = section.number("beta_nms", {.fallback = 0.6F, .min = 1e-3F});
    return section.choice<float>("nms_kind", 0, {{"default", 0.0F}, {"greedynms", 0.6F}, {"diounms", beta}});
}

void require_channels(Section& section, Builder& net, Value logits, const YoloHead& head) {
    const int needed = head.slot_count * head.values_per_slot();
    if (logits.shape.channels == needed) return;
    const int layer = net.graph().nodes[logits.node].layer;
    const bool is_convolution = layer >= 0 && net.graph().layers[layer].type == "convolutional";
    section.reject(
        "classes",
        fmt::format(
            "with classes={} and {} anchors needs {} x (5 + {}) = {} channels, but gets {}{}", head.classes,
            head.slot_count, head.slot_count, head.classes, needed, logits.shape.channels,
            is_convolution ? fmt::format("; set filters={} in {}", needed, net.graph().describe_layer(layer)) : ""));
}

// A new head starts near its anchors and finds an object in one prediction of a few hundred, so that the first steps
// are not spent unlearning thousands of false boxes.
void start_quietly(Graph& graph, Value logits, const YoloHead& head) {
    const auto* convolution = std::get_if<op::Convolution>(&graph.nodes[logits.node].op);
    if (convolution == nullptr || convolution->bias == no_parameter) return;
    graph.parameters[convolution->kernel].deviation *= 0.1F;
    std::vector<float>& bias = graph.parameters[convolution->bias].start;
    bias.assign(logits.shape.channels, 0);
    const float prior = std::clamp(1.0F / static_cast<float>(logits.shape.area() * head.slot_count), 1e-3F, 1e-2F);
    for (int slot = 0; slot < head.slot_count; ++slot)
        bias[slot * head.values_per_slot() + YoloHead::objectness] = std::log(prior / (1 - prior));
}

}  // namespace

Value yolo(Section& section, Builder& net) {
    const Value logits = net.previous();
    Model& model = net.model();
    YoloHead head;
    head.classes = section.integer("classes", {.fallback = 20, .min = 1, .max = 1 << 20});
    if (model.classes != 0 && model.classes != head.classes)
        section.reject("classes", fmt::format("has classes={}, but an earlier detection layer has {}; make them equal",
                                              head.classes, model.classes));
    model.classes = head.classes;
    head.scale_x_y = section.number("scale_x_y", {.fallback = 1, .min = 1e-3F});
    net.refuse_switches({"new_coords"});
    read_anchors(section, model, head);
    read_loss(section, net, head);
    model.nms_exponent = read_nms_exponent(section);
    require_channels(section, net, logits, head);
    start_quietly(net.graph(), logits, head);
    net.layer().detail = fmt::format("mask {}", fmt::join(head.mask, head.mask + head.slot_count, ","));
    return net.emit(op::Yolo{head}, {logits}, logits.shape);
}

}  // namespace dusknet::layers
