// YOLO's decoding, matching and loss for one prediction.
#pragma once
#include <cmath>

#include "math/activation.h"
#include "math/head.h"

namespace dusknet {

DUSK_HD float probability(const DetectionHead& head, float logit) { return head.new_coords ? logit : logistic(logit); }

DUSK_HD float cell_offset(const DetectionHead& head, float logit) {
    return head.scale_x_y * probability(head, logit) - (head.scale_x_y - 1) / 2;
}

// A box's side over its anchor's, and back.
DUSK_HD float stretch_of(const DetectionHead& head, float logit) {
    return head.new_coords ? 4 * logit * logit : expf(logit);
}
DUSK_HD float logit_for(const DetectionHead& head, float stretch) {
    return head.new_coords ? sqrtf(stretch / 4) : logf(stretch);
}

template <class Logits>
DUSK_HD Box yolo_box(const DetectionHead& head, Prediction at, Logits logits) {
    const int anchor = head.mask[at.slot];
    return {(at.column + cell_offset(head, logits(0))) / at.columns, (at.row + cell_offset(head, logits(1))) / at.rows,
            head.anchor_width[anchor] * stretch_of(head, logits(2)),
            head.anchor_height[anchor] * stretch_of(head, logits(3))};
}

DUSK_HD bool holds_centre(Prediction at, Box truth) {
    const auto cell = [](float position, int cells) { return static_cast<int>(smaller(position * cells, cells - 1)); };
    return cell(truth.x, at.columns) == at.column && cell(truth.y, at.rows) == at.row;
}

// A truth trains the anchor closest to its shape, and any other above iou_thresh, in the cell that holds its centre.
DUSK_HD bool is_responsible(const DetectionHead& head, Prediction at, Box truth) {
    if (!holds_centre(at, truth)) return false;
    const auto fit = [&](int anchor) {
        return iou({0, 0, truth.width, truth.height}, {0, 0, head.anchor_width[anchor], head.anchor_height[anchor]});
    };
    int best = 0;
    for (int anchor = 1; anchor < head.anchor_count; ++anchor)
        if (fit(anchor) > fit(best)) best = anchor;
    return best == head.mask[at.slot] || fit(head.mask[at.slot]) > head.iou_thresh;
}

struct BestMatch {
    float overlap = 0;
    int truth = -1;
};

// The truth that the predicted box overlaps most. As in Darknet, a prediction with no class above 0.25 has none.
template <class Logits>
DUSK_HD BestMatch best_match(const DetectionHead& head, Prediction at, Logits logits, Truths truths) {
    BestMatch best;
    if (!truths.has(0)) return best;
    const Box box = yolo_box(head, at, logits);
    for (int i = 0; truths.has(i); ++i)
        if (const float overlap = iou(box, truths[i].box); overlap > best.overlap) best = {overlap, i};
    if (best.overlap <= head.ignore_thresh && best.overlap <= head.truth_thresh) return {};
    for (int c = 0; c < head.classes; ++c)
        if (probability(head, logits(DetectionHead::first_class + c)) > 0.25F) return best;
    return {};
}

// The IoU losses have Darknet's scale, so that its cfgs' iou_normalizer suits them: the true derivative by the centre
// in image fractions, and by the size in anchors' logarithms divided by the anchor (with new_coords, by the size
// itself).
template <class Logits>
DUSK_HD void add_box_gradient(const DetectionHead& head, Prediction at, Logits logits, Box truth, float emphasis,
                              float* box) {
    const float box_weight = emphasis * head.box_weight;
    if (head.box_loss != BoxLoss::mse) {
        const float weights[4] = {1, 1, head.new_coords ? 1 : expf(logits(2)), head.new_coords ? 1 : expf(logits(3))};
        float slopes[4] = {};
        add_overlap_slopes(head.box_loss, yolo_box(head, at, logits), truth, weights, slopes);
        for (int i = 0; i < 4; ++i) box[i] += smaller(head.max_delta, larger(-head.max_delta, box_weight * slopes[i]));
        return;
    }
    const int anchor = head.mask[at.slot];
    const float weight = box_weight * (2 - truth.width * truth.height);
    box[0] += weight * (cell_offset(head, logits(0)) - (truth.x * at.columns - at.column));
    box[1] += weight * (cell_offset(head, logits(1)) - (truth.y * at.rows - at.row));
    box[2] += weight * (logits(2) - logit_for(head, truth.width / head.anchor_width[anchor]));
    box[3] += weight * (logits(3) - logit_for(head, truth.height / head.anchor_height[anchor]));
}

// Calls store(i, gradient) once for each of the prediction's values, and returns the sum of their squares, which is
// the loss that Darknet prints. Each prediction looks for its own truths, so no two calls write the same place.
// `class_weights`, if given, scale all that a truth of each class asks for.
template <class Logits, class Store>
DUSK_HD float yolo_gradient(const DetectionHead& head, Prediction at, Logits logits, Truths truths, Store store,
                            const float* class_weights = nullptr) {
    const BestMatch match = best_match(head, at, logits, truths);
    const auto trains_on = [&](int i) {
        return (i == match.truth && match.overlap > head.truth_thresh) || is_responsible(head, at, truths[i].box);
    };
    const auto has_class = [&](int c) {
        for (int i = 0; truths.has(i); ++i)
            if (truths[i].class_id == c && trains_on(i)) return true;
        return false;
    };
    float loss = 0;
    const auto emit = [&](int i, float gradient) {
        store(i, head.loss_weight * gradient);
        loss += gradient * gradient;
    };

    float box[4] = {}, emphasis = 1;
    bool positive = false;
    for (int i = 0; truths.has(i); ++i) {
        if (!trains_on(i)) continue;
        positive = true;
        if (class_weights != nullptr) emphasis = class_weights[truths[i].class_id];
        add_box_gradient(head, at, logits, truths[i].box, emphasis, box);
    }

    int positive_classes = 0;
    for (int c = 0; c < head.classes; ++c) {
        const int i = DetectionHead::first_class + c;
        const bool present = positive && has_class(c);
        const float target = present ? 1 - head.label_smoothing / 2 : head.label_smoothing / 2;
        positive_classes += present ? 1 : 0;
        const float weight = present && class_weights != nullptr ? head.class_weight * class_weights[c] : 1;
        emit(i, positive ? weight * (probability(head, logits(i)) - target) : 0);
    }
    const float share = head.iou_thresh < 1 && positive_classes > 1 ? 1.0F / positive_classes : 1;
    for (int i = 0; i < 4; ++i) emit(i, box[i] * share);

    const bool is_near = !positive && match.overlap > head.ignore_thresh;
    const float target = positive ? 1 : is_near ? match.overlap : 0;
    const float error = probability(head, logits(DetectionHead::objectness)) - target;
    emit(DetectionHead::objectness, is_near && !head.objectness_smooth ? 0 : emphasis * head.objectness_weight * error);
    return loss;
}

}  // namespace dusknet
