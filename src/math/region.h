// YOLOv2's classes and loss for one prediction. Its boxes decode as YOLOv3's do.
#pragma once
#include "math/softmax.h"
#include "math/yolo.h"

namespace dusknet {

template <class Logits>
class RegionClasses {
public:
    DUSK_HD RegionClasses(const DetectionHead& head, Logits logits)
        : logits_(logits),
          softmax_(head.region.softmax),
          partition_(softmax_ ? log_sum_exp(logits, DetectionHead::first_class, head.values_per_slot()) : 0) {}

    DUSK_HD float operator[](int c) const {
        const float value = logits_(DetectionHead::first_class + c);
        return softmax_ ? expf(value - partition_) : value;
    }

private:
    Logits logits_;
    bool softmax_;
    float partition_;
};

// The slot of this cell whose shape is closest to the truth's. It reads the neighbouring slots through `logits`.
template <class Logits>
DUSK_HD int region_slot(const DetectionHead& head, Prediction at, Logits logits, Box truth) {
    int best = 0;
    float best_fit = 0;
    for (int slot = 0; slot < head.slot_count; ++slot) {
        const int first = (slot - at.slot) * head.values_per_slot();
        const auto stretch = [&](int i) { return head.region.bias_match ? 1 : expf(logits(first + i)); };
        const float fit = iou({0, 0, truth.width, truth.height},
                              {0, 0, head.anchor_width[slot] * stretch(2), head.anchor_height[slot] * stretch(3)});
        if (fit > best_fit) best = slot, best_fit = fit;
    }
    return best;
}

// As yolo_gradient. Of two truths in one slot, the later one counts.
template <class Logits, class Store>
DUSK_HD float region_gradient(const DetectionHead& head, Prediction at, Logits logits, Truths truths, Store store) {
    const RegionRules& rules = head.region;
    const Box box = yolo_box(head, at, logits);
    float best_overlap = 0;
    int own = -1;
    for (int i = 0; truths.has(i); ++i) {
        best_overlap = larger(best_overlap, iou(box, truths[i].box));
        if (holds_centre(at, truths[i].box) && region_slot(head, at, logits, truths[i].box) == at.slot) own = i;
    }
    float loss = 0;
    const auto emit = [&](int i, float gradient) {
        store(i, gradient);
        loss += gradient * gradient;
    };
    const auto pull = [&](int i, float weight, float target) {
        const float s = logistic(logits(i));
        emit(i, weight * (s - target) * s * (1 - s));
    };

    if (own < 0) {
        for (int i = 0; i < 2; ++i) {
            pull(i, rules.anchor_weight, 0.5F);
            emit(2 + i, rules.anchor_weight * logits(2 + i));
        }
        pull(DetectionHead::objectness, best_overlap > head.ignore_thresh ? 0 : rules.noobject_scale, 0);
        for (int c = 0; c < head.classes; ++c) emit(DetectionHead::first_class + c, 0);
        return loss;
    }
    const auto [class_id, truth] = truths[own];
    pull(0, rules.coord_scale, truth.x * at.columns - at.column);
    pull(1, rules.coord_scale, truth.y * at.rows - at.row);
    emit(2, rules.coord_scale * (logits(2) - logf(truth.width / head.anchor_width[at.slot])));
    emit(3, rules.coord_scale * (logits(3) - logf(truth.height / head.anchor_height[at.slot])));
    pull(DetectionHead::objectness, rules.object_scale, rules.rescore ? iou(box, truth) : 1);
    const RegionClasses classes(head, logits);
    for (int c = 0; c < head.classes; ++c)
        emit(DetectionHead::first_class + c, rules.class_scale * (classes[c] - (c == class_id ? 1 : 0)));
    return loss;
}

// Of [yolo] or [region], whichever the head is.
template <class Logits, class Store>
DUSK_HD float prediction_gradient(const DetectionHead& head, Prediction at, Logits logits, Truths truths, Store store,
                                  const float* class_weights) {
    return head.coding == Coding::region ? region_gradient(head, at, logits, truths, store)
                                         : yolo_gradient(head, at, logits, truths, store, class_weights);
}

}  // namespace dusknet
