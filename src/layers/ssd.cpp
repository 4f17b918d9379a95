#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

std::vector<float> positive_numbers(Section& section, std::string_view key) {
    std::vector<float> values = section.numbers(key);
    if (std::ranges::any_of(values, [](float value) { return value <= 0; }))
        section.reject(key, fmt::format("{} must be above 0", key));
    return values;
}

// Each min_size is a regression of its own: a square, a square of sqrt(min * max), and each ratio lying and standing.
void read_priors(Section& section, const Model& model, DetectionHead& head) {
    section.required_text("min_size");
    const std::vector<float> least = positive_numbers(section, "min_size"),
                             most = positive_numbers(section, "max_size");
    const std::vector<float> ratios = positive_numbers(section, "ratios");
    if (least.empty() || (!most.empty() && most.size() != least.size()))
        section.reject("max_size", fmt::format("needs a max_size for each min_size or none at all, but has {} for {}",
                                               most.size(), least.size()));
    const auto add = [&](float side, float ratio) {
        const int slot = head.slot_count++;
        if (slot == DetectionHead::max_anchors)
            section.reject("min_size",
                           fmt::format("gives over {} priors a cell; split them between two [ssd] layers", slot));
        head.anchor_width[slot] = side * std::sqrt(ratio) / model.width;
        head.anchor_height[slot] = side / std::sqrt(ratio) / model.height;
    };
    for (size_t i = 0; i < least.size(); ++i) {
        add(least[i], 1);
        if (!most.empty()) add(std::sqrt(least[i] * most[i]), 1);
        for (const float ratio : ratios) {
            add(least[i], ratio);
            add(least[i], 1 / ratio);
        }
    }
}

// One loss covers all the maps, so later layers take the first one's rules.
SsdRules read_rules(Section& section, Builder& net) {
    const std::vector<int> earlier = net.graph().heads();
    const SsdRules usual = earlier.empty() ? SsdRules{} : net.graph().head(earlier[0]).ssd;
    SsdRules rules = usual;
    net.training_keys({&section}, [&] {
        rules = {section.number("match_thresh", {.fallback = usual.match_thresh, .min = 1e-3F, .max = 1}),
                 section.number("negative_thresh", {.fallback = usual.negative_thresh, .min = 1e-3F, .max = 1}),
                 section.number("negative_ratio", {.fallback = usual.negative_ratio, .min = 0}),
                 section.number("box_weight", {.fallback = usual.box_weight, .min = 0})};
        if (!earlier.empty() && rules != usual)
            section.reject("", "differs from the first [ssd] in its thresholds or weights; set them there alone");
    });
    section.ignore({"jitter", "random", "resize"});  // read_training takes them from the last detection layer
    return rules;
}

}  // namespace

// [ssd]: one map's priors. The layers of one group share a loss, and the last group gives the detections.
Value ssd(Section& section, Builder& net) {
    const Value logits = net.previous();
    Model& model = net.model();
    DetectionHead head{.coding = Coding::ssd};
    read_priors(section, model, head);
    const float step = section.number("step", {.fallback = 0, .min = 0});
    head.step_x = step > 0 ? step / model.width : 1.0F / logits.shape.width;
    head.step_y = step > 0 ? step / model.height : 1.0F / logits.shape.height;
    if (head.step_x * (logits.shape.width - 0.5F) > 1.01F || head.step_y * (logits.shape.height - 0.5F) > 1.01F)
        if (section.flag("clip"))
            section.reject("step", "puts cells outside the image, where clip=1 leaves no prior; remove the line");
    head.clips_priors = section.flag("clip");
    head.ssd = read_rules(section, net);
    const int group = section.integer("group", {.fallback = 0, .min = 0});
    model.most_candidates = section.integer("top_k", {.fallback = 400, .min = 1});
    model.most_detections = section.integer("keep_top_k", {.fallback = 200, .min = 1});
    net.layer().detail = fmt::format("{} priors", logits.shape.pixels() * head.slot_count);
    return emit_head(section, net, {head, group});
}

}  // namespace dusknet::layers
