// IoU and its relatives as losses. With C the box that encloses both, d the distance of the centres and c C's diagonal:
//   GIoU = IoU - 1 + union / area(C)      DIoU = IoU - d^2 / c^2      CIoU = DIoU - alpha * v
//   v = (2 / pi * (atan(truth's width / height) - atan(width / height)))^2,  alpha = v / (1 - IoU + v), held constant
#pragma once
#include "math/box.h"

namespace dusknet {

enum class BoxLoss : uint8_t { mse, iou, giou, diou, ciou };

// Two intervals' overlap and span, with their derivatives by the first one's centre [0] and length [1].
struct IntervalPair {
    float overlap, span, doverlap[2], dspan[2];

    DUSK_HD IntervalPair(float low, float high, float other_low, float other_high)
        : overlap(smaller(high, other_high) - larger(low, other_low)),
          span(larger(high, other_high) - smaller(low, other_low)) {
        const float high_inside = high < other_high ? 1 : 0, low_inside = low > other_low ? 1 : 0;
        doverlap[0] = high_inside - low_inside;
        doverlap[1] = (high_inside + low_inside) / 2;
        dspan[0] = -doverlap[0];
        dspan[1] = 1 - doverlap[1];
    }
};

// Adds the derivatives of -IoU (or -GIoU...) by the box's x, y, width and height to `slopes`, each times its weight.
DUSK_HD void add_overlap_slopes(BoxLoss kind, Box box, Box truth, const float* weights, float* slopes) {
    const IntervalPair axes[2] = {{box.left(), box.right(), truth.left(), truth.right()},
                                  {box.top(), box.bottom(), truth.top(), truth.bottom()}};
    const float offsets[2] = {box.x - truth.x, box.y - truth.y}, other_sides[2] = {box.height, box.width};
    const bool meet = axes[0].overlap > 0 && axes[1].overlap > 0;
    const float shared = meet ? axes[0].overlap * axes[1].overlap : 0;
    const float joint = box.width * box.height + truth.width * truth.height - shared, overlap = shared / joint;
    const float enclosing = axes[0].span * axes[1].span,
                diagonal = axes[0].span * axes[0].span + axes[1].span * axes[1].span;
    const float distance = offsets[0] * offsets[0] + offsets[1] * offsets[1];
    const float turn = 0.63661977F * (atan2f(truth.width, truth.height) - atan2f(box.width, box.height));
    const float alpha = turn * turn / (1 - overlap + turn * turn + 1e-6F);
    const float dturn = 0.63661977F / larger(box.width * box.width + box.height * box.height, 1e-12F);

    for (int i = 0; i < 4; ++i) {
        const int axis = i % 2, by = i / 2;
        const IntervalPair &along = axes[axis], &across = axes[1 - axis];
        const float dshared = meet ? along.doverlap[by] * across.overlap : 0;
        const float djoint = (by == 1 ? other_sides[axis] : 0) - dshared;
        float slope = (dshared - overlap * djoint) / joint;
        if (kind == BoxLoss::giou) slope += (djoint - joint * along.dspan[by] / along.span) / enclosing;
        if (kind == BoxLoss::diou || kind == BoxLoss::ciou)
            slope -=
                2 * ((by == 0 ? offsets[axis] : 0) - distance / diagonal * along.span * along.dspan[by]) / diagonal;
        if (kind == BoxLoss::ciou && by == 1) slope -= alpha * 2 * turn * dturn * (axis == 0 ? -box.height : box.width);
        slopes[i] -= weights[i] * slope;
    }
}

}  // namespace dusknet
