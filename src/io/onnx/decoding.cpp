#include "io/onnx/decoding.h"

#include <fmt/core.h>

#include "math/ssd.h"
#include "math/yolo.h"

namespace dusknet::onnx {
namespace {

constexpr int prediction_axis = 1, value_axis = 2;

Tensor softmax(Writer& to, const Tensor& x) { return to.node("Softmax", {x}, {integer_attribute("axis", value_axis)}); }

Tensor joined(Writer& to, const std::vector<Tensor>& parts, int axis) {
    return parts.size() == 1 ? parts[0] : to.node("Concat", parts, {integer_attribute("axis", axis)});
}

// In every coding, centre = origin + reach * f(values 0 and 1), and size = anchor * g(values 2 and 3).
class HeadDecoder {
public:
    HeadDecoder(Writer& to, const DetectionHead& head, Shape shape, const Tensor& logits)
        : to_(to), head_(head), shape_(shape), is_ssd_(head.coding == Coding::ssd) {
        const Tensor cells = to.node("Transpose", {logits}, {integers_attribute("perm", {0, 2, 3, 1})});
        rows_ = to.reshape(cells, {predictions(), head.values_per_slot()});
    }

    int predictions() const { return shape_.area() * head_.slot_count; }

    Tensor boxes() const {
        std::vector<float> origins, reaches, anchors;
        for (int i = 0; i < predictions(); ++i) {
            const int cell = i / head_.slot_count;
            const Box base =
                base_box({cell % shape_.width, cell / shape_.width, shape_.width, shape_.height, i % head_.slot_count});
            origins.insert(origins.end(), {base.x, base.y});
            anchors.insert(anchors.end(), {base.width, base.height});
            reaches.push_back(is_ssd_ ? centre_variance * base.width : head_.scale_x_y / shape_.width);
            reaches.push_back(is_ssd_ ? centre_variance * base.height : head_.scale_x_y / shape_.height);
        }
        const auto pairs = [&](const std::vector<float>& all) { return to_.constant({1, predictions(), 2}, all); };
        const Tensor offset = is_ssd_ ? values(0, 2) : probability(values(0, 2));
        const Tensor centre = to_.node("Add", {to_.node("Mul", {offset, pairs(reaches)}), pairs(origins)});
        return joined(to_, {centre, to_.node("Mul", {stretch(values(2, 2)), pairs(anchors)})}, value_axis);
    }

    Tensor scores() const {
        if (is_ssd_) {
            const Tensor with_background = softmax(to_, values(DetectionHead::objectness, 1 + head_.classes));
            return to_.slice(with_background, value_axis, 1, head_.classes);
        }
        Tensor classes = values(DetectionHead::first_class, head_.classes);
        if (head_.coding == Coding::yolo) classes = probability(classes);
        if (head_.coding == Coding::region && head_.region.softmax) classes = softmax(to_, classes);
        return to_.node("Mul", {classes, probability(values(DetectionHead::objectness, 1))});
    }

private:
    Tensor values(int first, int count) const { return to_.slice(rows_, value_axis, first, count); }

    // ONNX Runtime's Sigmoid has an absolute error, which would swamp low scores.
    Tensor probability(const Tensor& x) const {
        return head_.new_coords ? x : to_.node("Reciprocal", {to_.plus(to_.node("Exp", {to_.times(x, -1)}), 1)});
    }

    Tensor stretch(const Tensor& x) const {
        if (head_.new_coords) return to_.times(to_.node("Mul", {x, x}), 4);
        return to_.node("Exp", {to_.times(x, is_ssd_ ? size_variance : 1)});
    }

    // The box at f = 0 and g = 1.
    Box base_box(Prediction at) const {
        if (is_ssd_) return prior_box(head_, at);
        const float lowest = head_.new_coords ? 0 : -INFINITY, neutral = logit_for(head_, 1);
        return yolo_box(head_, at, [&](int i) { return i < 2 ? lowest : neutral; });
    }

    Writer& to_;
    const DetectionHead& head_;
    Shape shape_;
    bool is_ssd_;
    Tensor rows_;
};

}  // namespace

void write_boxes(Writer& to, const Graph& graph, const std::vector<int>& heads, const std::vector<Tensor>& logits) {
    std::vector<Tensor> boxes, scores;
    int64_t predictions = 0;
    for (size_t i = 0; i < heads.size(); ++i) {
        const Node& node = graph.nodes[heads[i]];
        to.set_scope(fmt::format("layer{}", node.layer));
        const HeadDecoder decoder(to, graph.head(heads[i]), node.shape, logits[i]);
        boxes.push_back(decoder.boxes());
        scores.push_back(decoder.scores());
        predictions += decoder.predictions();
    }
    to.output("boxes", joined(to, boxes, prediction_axis), {predictions, 4});
    to.output("scores", joined(to, scores, prediction_axis), {predictions, graph.head(heads[0]).classes});
}

void write_probabilities(Writer& to, const Softmax& rule, const Tensor& logits) {
    const Tensor groups = to.reshape(to.times(logits, 1 / rule.temperature), {rule.groups, rule.group_size()});
    to.output("probabilities", to.reshape(softmax(to, groups), {rule.classes}), {rule.classes});
}

}  // namespace dusknet::onnx
