#include "dataset/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

namespace dusknet {
namespace {

bool has_twins(std::vector<Label> labels) {
    const auto key = [](const Label& it) {
        return std::tuple(it.class_id, it.box.x, it.box.y, it.box.width, it.box.height);
    };
    std::ranges::sort(labels, {}, key);
    return std::ranges::adjacent_find(labels, {}, key) != labels.end();
}

void advise_on_anchors(const Model& model, const DataSet& train, std::vector<std::string>& advice) {
    const std::vector<Extent> boxes = box_extents(train, {model.width, model.height}, model.letterbox);
    const AnchorUse use = anchor_use(model, boxes);
    if (10 * use.misfits > boxes.size())
        advice.push_back(fmt::format(
            "{} of {} boxes overlap no anchor by {}; `detector calc_anchors` finds better ones, and small boxes need a "
            "larger input",
            use.misfits, boxes.size(), poor_overlap));
    for (size_t i = 0; i < use.anchors.size(); ++i)
        if (!use.is_trained[i] && use.boxes[i] > 0)
            advice.push_back(fmt::format("{} boxes suit the anchor {:.0f},{:.0f} best, which is in no layer's mask=",
                                         use.boxes[i], use.anchors[i].width, use.anchors[i].height));
}

}  // namespace

std::vector<Extent> box_extents(const DataSet& set, Frame::Size input, bool letterbox) {
    std::vector<Extent> extents;
    for (const Sample& sample : set.samples) {
        Extent whole{float(input.width), float(input.height)};
        if (letterbox && sample.size) {
            const float scale = std::min(whole.width / sample.size->width, whole.height / sample.size->height);
            whole = {scale * sample.size->width, scale * sample.size->height};
        }
        for (const auto& [class_id, box] : sample.labels)
            extents.push_back({box.width * whole.width, box.height * whole.height});
    }
    return extents;
}

std::vector<size_t> boxes_per_class(const DataSet& set, size_t classes) {
    std::vector<size_t> counts(classes);
    for (const Sample& sample : set.samples)
        for (const Label& label : sample.labels) ++counts[label.class_id];
    return counts;
}

AnchorUse anchor_use(const Model& model, std::span<const Extent> boxes) {
    AnchorUse use;
    for (const int node : model.graph.final_heads()) {
        const DetectionHead& head = model.graph.head(node);
        const bool is_ssd = head.coding == Coding::ssd;
        for (int i = 0; i < (is_ssd ? head.slot_count : head.anchor_count); ++i) {
            const Extent anchor{head.anchor_width[i] * model.width, head.anchor_height[i] * model.height};
            auto [place, overlap] = best_anchor(anchor, use.anchors);
            if (overlap < 0.9999F) {
                place = use.anchors.size();
                use.anchors.push_back(anchor);
                use.is_trained.push_back(false);
            }
            if (is_ssd || std::count(head.mask, head.mask + head.slot_count, i) > 0) use.is_trained[place] = true;
        }
    }
    use.boxes.resize(use.anchors.size());
    for (const Extent box : boxes) {
        const auto [anchor, overlap] = best_anchor(box, use.anchors);
        ++use.boxes[anchor];
        use.misfits += overlap < poor_overlap ? 1 : 0;
    }
    return use;
}

std::vector<std::string> training_advice(const Model& model, const DataSet& train, std::span<const std::string> names) {
    std::vector<std::string> advice;
    const std::vector<size_t> counts = boxes_per_class(train, names.size());
    if (const auto first = std::ranges::find(counts, 0); first != counts.end())
        advice.push_back(fmt::format("{} of {} classes have no box to train on; the first is {}",
                                     std::ranges::count(counts, 0), names.size(), names[first - counts.begin()]));
    const auto repeats_a_box = [](const Sample& sample) { return has_twins(sample.labels); };
    if (const auto first = std::ranges::find_if(train.samples, repeats_a_box); first != train.samples.end())
        advice.push_back(fmt::format("{} of {} images have the same box twice; the first is {}",
                                     std::ranges::count_if(train.samples, repeats_a_box), train.samples.size(),
                                     first->files.first.string()));
    advise_on_anchors(model, train, advice);
    return advice;
}

std::vector<std::string> validation_advice(const DataSet& train, const DataSet& valid) {
    if (train.rendered_class) return {};
    const Path here = std::filesystem::current_path();
    const auto key = [&](const Sample& sample) { return (here / sample.files.first).lexically_normal().string(); };
    std::set<std::string> trained;
    for (const Sample& sample : train.samples) trained.insert(key(sample));
    const auto is_trained = [&](const Sample& it) { return !it.files.first.empty() && trained.contains(key(it)); };
    const auto first = std::ranges::find_if(valid.samples, is_trained);
    if (first == valid.samples.end()) return {};
    return {fmt::format("{} of {} validation images are also trained on, which flatters the mAP; the first is {}",
                        std::ranges::count_if(valid.samples, is_trained), valid.samples.size(),
                        first->files.first.string())};
}

}  // namespace dusknet
