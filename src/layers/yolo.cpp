#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

void read_anchors(Section& section, const Model& model, DetectionHead& head) {
    section.required_text("anchors");
    const std::vector<float> anchors = section.numbers("anchors");
    const int pairs = static_cast<int>(anchors.size() / 2);
    head.anchor_count = section.integer("num", {.fallback = pairs, .min = 1, .max = DetectionHead::max_anchors});
    if (anchors.size() % 2 != 0 || pairs < head.anchor_count || pairs == 0)
        section.reject("anchors",
                       fmt::format("anchors has {} numbers, but needs a width and a height for each of num={}",
                                   anchors.size(), head.anchor_count));
    if (head.anchor_count > DetectionHead::max_anchors)
        section.reject("anchors", fmt::format("takes at most {} anchors", DetectionHead::max_anchors));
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
        mask.size() > DetectionHead::max_anchors)
        section.reject("mask", fmt::format("mask picks among num={} anchors, so its entries run from 0 to {}",
                                           head.anchor_count, head.anchor_count - 1));
    head.slot_count = static_cast<int>(mask.size());
    std::ranges::copy(mask, head.mask);
}

void read_loss(Section& section, Builder& net, DetectionHead& head) {
    net.training_keys({&section}, [&] {
        head.ignore_thresh = section.number("ignore_thresh", {.fallback = 0.5F, .min = 0});
        head.truth_thresh = section.number("truth_thresh", {.fallback = 1, .min = 0});
        head.iou_thresh = section.number("iou_thresh", {.fallback = 1, .min = 0});
        head.box_weight = section.number("iou_normalizer", {.fallback = 0.75F, .min = 0});
        head.objectness_weight = section.number("obj_normalizer", {.fallback = 1, .min = 0});
        head.label_smoothing = section.number("label_smooth_eps", {.fallback = 0, .min = 0, .max = 1});
        head.box_loss = section.choice<BoxLoss>("iou_loss", BoxLoss::mse,
                                                {{"mse", BoxLoss::mse},
                                                 {"iou", BoxLoss::iou},
                                                 {"giou", BoxLoss::giou},
                                                 {"diou", BoxLoss::diou},
                                                 {"ciou", BoxLoss::ciou}});
        head.max_delta = section.number("max_delta", {.fallback = INFINITY, .min = 0});
        if (section.has("counters_per_class"))
            section.reject("counters_per_class",
                           "training with counters_per_class is not implemented; remove the line");
    });
    net.refuse_in_training({"objectness_smooth", "focal_loss"});
    // Without counters_per_class, Darknet ignores the first. We keep every box, whatever `max` says.
    // Darknet takes the rest from the last detection layer only.
    section.ignore({"cls_normalizer", "max", "jitter", "random", "resize"});
}

float read_nms_exponent(Section& section) {
    const float beta = section.number("beta_nms", {.fallback = 0.6F, .min = 1e-3F});
    return section.choice<float>("nms_kind", 0, {{"default", 0.0F}, {"greedynms", 0.6F}, {"diounms", beta}});
}

}  // namespace

Value yolo(Section& section, Builder& net) {
    Model& model = net.model();
    DetectionHead head;
    head.scale_x_y = section.number("scale_x_y", {.fallback = 1, .min = 1e-3F});
    net.refuse_switches({"new_coords"});
    read_anchors(section, model, head);
    read_loss(section, net, head);
    model.nms_exponent = read_nms_exponent(section);
    net.layer().detail = fmt::format("mask {}", fmt::join(head.mask, head.mask + head.slot_count, ","));
    return emit_head(section, net, {head});
}

}  // namespace dusknet::layers
