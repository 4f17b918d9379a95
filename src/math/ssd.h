// SSD's priors, box coding and loss for one prediction.
#pragma once
#include "math/head.h"
#include "math/softmax.h"

namespace dusknet {

constexpr float centre_variance = 0.1F, size_variance = 0.2F;

DUSK_HD Box prior_box(const DetectionHead& head, Prediction at) {
    const Box box{(at.column + 0.5F) * head.step_x, (at.row + 0.5F) * head.step_y, head.anchor_width[at.slot],
                  head.anchor_height[at.slot]};
    if (!head.clips_priors) return box;
    return Box::from_edges(larger(box.left(), 0), larger(box.top(), 0), smaller(box.right(), 1),
                           smaller(box.bottom(), 1));
}

template <class Logits>
DUSK_HD Box ssd_box(Box prior, Logits logits) {
    return {prior.x + centre_variance * prior.width * logits(0), prior.y + centre_variance * prior.height * logits(1),
            prior.width * expf(size_variance * logits(2)), prior.height * expf(size_variance * logits(3))};
}

// Over the background and the classes.
template <class Logits>
DUSK_HD float log_partition(const DetectionHead& head, Logits logits) {
    return log_sum_exp(logits, DetectionHead::objectness, head.values_per_slot());
}

template <class Logits>
DUSK_HD float background_loss(const DetectionHead& head, Logits logits) {
    return larger(log_partition(head, logits) - logits(DetectionHead::objectness), 0);
}

// A prior's part in the loss: a truth's index, or one of these.
constexpr int unused_prior = -1, negative_prior = -2;

// Returns cross-entropy + box_weight * smooth L1, and calls store(i, its derivative) once for each value.
template <class Logits, class Store>
DUSK_HD float ssd_gradient(const DetectionHead& head, Box prior, int role, Logits logits, Truths truths, Store store) {
    if (role < 0)
        for (int i = 0; i < (role == unused_prior ? head.values_per_slot() : 4); ++i) store(i, 0.0F);
    if (role == unused_prior) return 0;

    const float partition = log_partition(head, logits);
    const int right = role < 0 ? DetectionHead::objectness : DetectionHead::first_class + truths[role].class_id;
    for (int i = DetectionHead::objectness; i < head.values_per_slot(); ++i)
        store(i, expf(logits(i) - partition) - (i == right ? 1 : 0));
    float loss = partition - logits(right);
    if (role < 0) return loss;

    const Box truth = truths[role].box;
    const float targets[4] = {
        (truth.x - prior.x) / (centre_variance * prior.width), (truth.y - prior.y) / (centre_variance * prior.height),
        logf(truth.width / prior.width) / size_variance, logf(truth.height / prior.height) / size_variance};
    for (int i = 0; i < 4; ++i) {
        const float error = logits(i) - targets[i], slope = error < -1 ? -1 : error > 1 ? 1 : error;
        store(i, head.ssd.box_weight * slope);
        loss += head.ssd.box_weight * slope * (error - slope / 2);
    }
    return loss;
}

}  // namespace dusknet
