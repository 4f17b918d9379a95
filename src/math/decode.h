#pragma once
#include "math/region.h"
#include "math/ssd.h"

namespace dusknet {

struct ClassRange {
    int first, end;
};

// What decode_detections keeps: scores above the threshold.
struct ScoreFloor {
    float threshold;
    float logit;  // a little under the threshold's: most predictions stop at this, before any exponential

    DUSK_HD explicit ScoreFloor(float threshold)
        : threshold(threshold), logit(logf(threshold / (1 - threshold)) - 0.01F) {}
};

// Calls found(Detection) for each class in the range that scores enough.
template <class Logits, class Found>
DUSK_HD void decode_detections(const DetectionHead& head, Prediction at, Logits logits, ClassRange classes,
                               ScoreFloor floor, BoxMapping mapping, Found found) {
    const bool is_ssd = head.coding == Coding::ssd;
    const auto offer = [&](int c, float score) {
        if (!(score > floor.threshold)) return;
        const Box box = mapping(is_ssd ? ssd_box(prior_box(head, at), logits) : yolo_box(head, at, logits));
        if (std::isfinite(box.x + box.y + box.width + box.height)) found(Detection{c, score, box});
    };
    const float objectness = logits(DetectionHead::objectness);
    if (head.coding == Coding::region) {
        if (head.region.softmax && objectness < floor.logit) return;
        const RegionClasses probabilities(head, logits);
        for (int c = classes.first; c < classes.end; ++c) offer(c, logistic(objectness) * probabilities[c]);
        return;
    }
    const float least = head.new_coords ? floor.threshold : floor.logit;
    if (!is_ssd && objectness < least) return;
    for (int c = classes.first; c < classes.end; ++c) {
        const float logit = logits(DetectionHead::first_class + c);
        if ((is_ssd ? logit - objectness : logit) < least) continue;
        offer(c, is_ssd ? expf(logit - log_partition(head, logits))
                        : probability(head, objectness) * probability(head, logit));
    }
}

}  // namespace dusknet
