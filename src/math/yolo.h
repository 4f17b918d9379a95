// YOLOv3's decoding, matching and loss for one prediction, which is one anchor in one cell.
// `logits(i)` reads the prediction's value i: tx, ty, tw, th, objectness, then the classes.
#pragma once
#include <cmath>

#include "math/activation.h"
#include "math/box.h"

namespace dusknet {

struct YoloHead {
    static constexpr int max_anchors = 32;
    static constexpr int objectness = 4, first_class = 5;

    int classes = 1;
    int anchor_count = 0, slot_count = 0;  // `num`, and the length of `mask`
    int mask[max_anchors] = {};
    float anchor_width[max_anchors] = {}, anchor_height[max_anchors] = {};  // fractions of the network's input
    float scale_x_y = 1;
    float ignore_thresh = 0.5F, truth_thresh = 1, iou_thresh = 1;
    float box_weight = 0.75F, objectness_weight = 1, label_smoothing = 0;

    DUSK_HD int values_per_slot() const { return first_class + classes; }
};

struct Prediction {
    int column, row, columns, rows;
    int slot;  // index into the mask
};

// One image's labels: class, x, y, width, height each. A negative class ends the list early.
struct Truths {
    static constexpr int values = 5;
    const float* data;
    int capacity;

    DUSK_HD bool has(int i) const { return i < capacity && data[i * values] >= 0; }
    DUSK_HD Label operator[](int i) const {
        const float* row = data + i * values;
        return {static_cast<int>(row[0]), {row[1], row[2], row[3], row[4]}};
    }
};

DUSK_HD float cell_offset(const YoloHead& head, float logit) {
    return head.scale_x_y * logistic(logit) - (head.scale_x_y - 1) / 2;
}

template <class Logits>
DUSK_HD Box decode_box(const YoloHead& head, Prediction at, Logits logits) {
    const int anchor = head.mask[at.slot];
    return {(at.column + cell_offset(head, logits(0))) / at.columns, (at.row + cell_offset(head, logits(1))) / at.rows,
            head.anchor_width[anchor] * expf(logits(2)), head.anchor_height[anchor] * expf(logits(3))};
}

// Calls found(Detection) for each class whose score is above the threshold.
template <class Logits, class Found>
DUSK_HD void decode_detections(const YoloHead& head, Prediction at, Logits logits, float threshold, BoxMapping mapping,
                               Found found) {
    const float objectness = logistic(logits(YoloHead::objectness));
    if (!(objectness > threshold)) return;
    const Box box = mapping(decode_box(head, at, logits));
    if (!std::isfinite(box.x + box.y + box.width + box.height)) return;
    for (int c = 0; c < head.classes; ++c) {
        const float score = objectness * logistic(logits(YoloHead::first_class + c));
        if (score > threshold) found(Detection{c, score, box});
    }
}

// A truth trains the anchor closest to its shape, and any other above iou_thresh, in the cell that holds its centre.
DUSK_HD bool is_responsible(const YoloHead& head, Prediction at, Box truth) {
    const auto cell = [](float position, int cells) { return static_cast<int>(fminf(position * cells, cells - 1)); };
    if (cell(truth.x, at.columns) != at.column || cell(truth.y, at.rows) != at.row) return false;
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
DUSK_HD BestMatch best_match(const YoloHead& head, Prediction at, Logits logits, Truths truths) {
    BestMatch best;
    if (!truths.has(0)) return best;
    const Box box = decode_box(head, at, logits);
    for (int i = 0; truths.has(i); ++i)
        if (const float overlap = iou(box, truths[i].box); overlap > best.overlap) best = {overlap, i};
    if (best.overlap <= head.ignore_thresh && best.overlap <= head.truth_thresh) return {};
    for (int c = 0; c < head.classes; ++c)
        if (logistic(logits(YoloHead::first_class + c)) > 0.25F) return best;
    return {};
}

// Calls store(i, gradient) once for each of the prediction's values, and returns the sum of their squares, which is
// the loss that Darknet prints. Each prediction looks for its own truths, so no two calls write the same place.
template <class Logits, class Store>
DUSK_HD float yolo_gradient(const YoloHead& head, Prediction at, Logits logits, Truths truths, Store store) {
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
        store(i, gradient);
        loss += gradient * gradient;
    };

    const int anchor = head.mask[at.slot];
    float box[4] = {};
    bool positive = false;
    for (int i = 0; truths.has(i); ++i) {
        if (!trains_on(i)) continue;
        positive = true;
        const Box truth = truths[i].box;
        const float weight = head.box_weight * (2 - truth.width * truth.height);
        box[0] += weight * (cell_offset(head, logits(0)) - (truth.x * at.columns - at.column));
        box[1] += weight * (cell_offset(head, logits(1)) - (truth.y * at.rows - at.row));
        box[2] += weight * (logits(2) - logf(truth.width / head.anchor_width[anchor]));
        box[3] += weight * (logits(3) - logf(truth.height / head.anchor_height[anchor]));
    }

    int positive_classes = 0;
    for (int c = 0; c < head.classes; ++c) {
        const int i = YoloHead::first_class + c;
        const bool present = positive && has_class(c);
        const float target = present ? 1 - head.label_smoothing / 2 : head.label_smoothing / 2;
        positive_classes += present ? 1 : 0;
        emit(i, positive ? logistic(logits(i)) - target : 0);
    }
    const float share = head.iou_thresh < 1 && positive_classes > 1 ? 1.0F / positive_classes : 1;
    for (int i = 0; i < 4; ++i) emit(i, box[i] * share);

    const bool ignored = !positive && match.overlap > head.ignore_thresh;
    const float error = logistic(logits(YoloHead::objectness)) - (positive ? 1.0F : 0.0F);
    emit(YoloHead::objectness, ignored ? 0 : head.objectness_weight * error);
    return loss;
}

}  // namespace dusknet
