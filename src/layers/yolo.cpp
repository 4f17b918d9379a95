// [yolo] and its forerunner, [region].
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

// The cfg gives them in units of which `width` x `height` cover the input.
void read_anchors(Section& section, Builder& net, int width, int height, DetectionHead& head) {
    section.required_text("anchors");
    const std::vector<float> anchors = section.numbers("anchors");
    const int pairs = static_cast<int>(anchors.size() / 2);
    std::vector<int> mask = head.coding == Coding::yolo ? section.integers("mask") : std::vector<int>();
    head.anchor_count = section.integer("num", {.fallback = pairs, .min = 1, .max = DetectionHead::max_anchors});
    // Darknet makes the missing ones half a pixel wide, so they matter only if a mask picks them.
    if (!mask.empty() && std::ranges::max(mask) < pairs) head.anchor_count = std::min(head.anchor_count, pairs);
    if (anchors.size() % 2 != 0 || pairs < head.anchor_count || pairs == 0)
        section.reject("anchors",
                       fmt::format("anchors has {} numbers, but needs a width and a height for each of num={}",
                                   anchors.size(), head.anchor_count));
    if (head.anchor_count > DetectionHead::max_anchors)
        section.reject("anchors", fmt::format("takes at most {} anchors", DetectionHead::max_anchors));
    // Darknet's calc_anchors rounds the smallest boxes to 0, which decodes but has no logarithm to train on.
    if (const float least = std::ranges::min(anchors); least <= 0) {
        constexpr std::string_view rule = "anchors are widths and heights, all above 0";
        if (least < 0) section.reject("anchors", rule);
        net.model().training_faults.push_back(section.message("anchors", rule));
    }
    for (int i = 0; i < head.anchor_count; ++i) {
        head.anchor_width[i] = anchors[2 * i] / width;
        head.anchor_height[i] = anchors[2 * i + 1] / height;
    }

    if (mask.empty()) {
        mask.resize(head.anchor_count);
        std::iota(mask.begin(), mask.end(), 0);
    }
    if (std::ranges::min(mask) < 0 || std::ranges::max(mask) >= head.anchor_count ||
        mask.size() > DetectionHead::max_anchors)
        section.reject("mask", fmt::format("mask picks among num={} anchors, so its entries run from 0 to {}{}",
                                           head.anchor_count, head.anchor_count - 1,
                                           pairs > head.anchor_count ? fmt::format("; set num={}", pairs) : ""));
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
        head.objectness_smooth = section.flag("objectness_smooth");
        head.class_weight = section.number("cls_normalizer", {.fallback = 1, .min = 0});
        head.loss_weight = section.number("delta_normalizer", {.fallback = 1, .min = 0});
        section.choice<int>("iou_thresh_kind", 0, {{"iou", 0}});
    });
    net.refuse_in_training({"focal_loss"});
}

// Each class counts as much as the commonest, up to max_delta times its due.
int read_class_weights(Section& section, Builder& net, float most) {
    std::vector<float> counts;
    const int classes = read_classes(section);
    net.training_keys({&section}, [&] {
        counts = section.numbers("counters_per_class");
        if (!counts.empty() && std::ssize(counts) != classes)
            section.reject("counters_per_class",
                           fmt::format("counters_per_class has {} numbers, but classes={}", counts.size(), classes));
    });
    if (counts.empty()) return no_parameter;
    const float commonest = std::max(std::ranges::max(counts), 1.0F);
    for (float& count : counts) count = std::min(commonest / std::max(count, 1.0F), most);
    return net.constant(counts);
}

// We keep every box, whatever `max` says. read_training takes the rest from the last detection layer.
void ignore_loader_keys(Section& section) { section.ignore({"max", "jitter", "random", "resize"}); }

float read_nms_exponent(Section& section) {
    const float beta = section.number("beta_nms", {.fallback = 0.6F, .min = 1e-3F});
    return section.choice<float>("nms_kind", 0, {{"default", 0.0F}, {"greedynms", 0.6F}, {"diounms", beta}});
}

}  // namespace

Value yolo(Section& section, Builder& net) {
    Model& model = net.model();
    DetectionHead head;
    head.scale_x_y = section.number("scale_x_y", {.fallback = 1, .min = 1e-3F});
    head.new_coords = section.flag("new_coords");
    read_anchors(section, net, model.width, model.height, head);
    ignore_loader_keys(section);
    read_loss(section, net, head);
    // Darknet's [yolo] does not read these, which cfgs keep from [Gaussian_yolo] and [region].
    section.ignore({"uc_normalizer", "beta1", "bias_match", "coords", "softmax", "rescore", "absolute", "thresh",
                    "object_scale", "noobject_scale", "class_scale", "coord_scale"});
    section.ignore({"show_details", "map"});  // its log, and class numbers that only [region]'s tree uses
    model.nms_exponent = read_nms_exponent(section);
    net.layer().detail = fmt::format("mask {}", fmt::join(head.mask, head.mask + head.slot_count, ","));
    return emit_head(section, net, {.head = head, .class_weights = read_class_weights(section, net, head.max_delta)});
}

Value region(Section& section, Builder& net) {
    const Shape grid = net.previous().shape;
    DetectionHead head{.coding = Coding::region};
    RegionRules& rules = head.region;
    net.refuse_keys({"tree"});
    net.refuse_switches({"background", "classfix"});
    if (section.integer("coords", {.fallback = 4}) != 4) section.reject("coords", "only coords=4 is implemented");
    read_anchors(section, net, grid.width, grid.height, head);
    rules.softmax = section.flag("softmax");
    net.training_keys({&section}, [&] {
        const auto scale = [&](std::string_view key) { return section.number(key, {.fallback = 1, .min = 0}); };
        rules = {rules.softmax,           section.flag("bias_match"), section.flag("rescore"), scale("object_scale"),
                 scale("noobject_scale"), scale("class_scale"),       scale("coord_scale")};
        head.ignore_thresh = section.number("thresh", {.fallback = 0.5F, .min = 0});
    });
    net.refuse_in_training({"focal_loss"});
    ignore_loader_keys(section);
    section.ignore({"absolute", "log", "sqrt", "mask_scale", "map"});  // no effect in Darknet, without a tree or masks
    section.ignore({"ignore_thresh", "truth_thresh"});                 // [yolo]'s
    net.layer().detail = fmt::format("{} anchors", head.slot_count);
    return emit_head(section, net, {head});
}

}  // namespace dusknet::layers
