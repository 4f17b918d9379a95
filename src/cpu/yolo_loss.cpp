#include <numeric>

#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

double row_loss(const step::YoloLoss& step, int image, int row) {
    const Shape& shape = step.logits.shape;
    const Truths truths{step.truths.at<float>(image), step.truths.shape.channels / Truths::values};
    double loss = 0;
    for (int column = 0; column < shape.width; ++column)
        for (int slot = 0; slot < step.head.slot_count; ++slot) {
            const int64_t pixel = (int64_t{image} * shape.height + row) * shape.width + column;
            const float* logits = step.logits.at<float>(pixel) + slot * step.head.values_per_slot();
            float* dlogits = step.dlogits.at<float>(pixel) + slot * step.head.values_per_slot();
            loss += prediction_gradient(
                step.head, {column, row, shape.width, shape.height, slot}, [logits](int i) { return logits[i]; },
                truths, [dlogits](int i, float gradient) { dlogits[i] = gradient; }, step.class_weights.at<float>());
        }
    return loss;
}

}  // namespace

Operation prepare(const step::YoloLoss& step, Team& team) {
    const int height = step.logits.shape.height, rows = step.logits.shape.batch * height;
    return {[=, &team, losses = std::vector<double>(rows)]() mutable {
        team.run(rows, [&](int row, Worker&) { losses[row] = row_loss(step, row / height, row % height); });
        *step.loss.at<float>() = std::accumulate(losses.begin(), losses.end(), 0.0);
    }};
}

}  // namespace dusknet::cpu
