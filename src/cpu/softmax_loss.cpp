#include <numeric>

#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

float image_loss(const step::SoftmaxLoss& step, int image) {
    const Softmax& rule = step.rule;
    const int area = step.logits.shape.area(), label = static_cast<int>(*step.truths.at<float>(image));
    const auto place = [&](const View& map, int i) -> float& {
        return map.at<float>(image * area + i % area)[i / area];
    };
    const auto scaled = [&](int i) { return place(step.logits, i) / rule.temperature; };
    float loss = 0;
    for (int first = 0; first < rule.classes; first += rule.group_size()) {
        const int end = first + rule.group_size();
        loss += rule.gradient(scaled, log_sum_exp(scaled, first, end), label, first, end, 1,
                              [&](int i, float gradient) { place(step.dlogits, i) = gradient; });
    }
    return loss;
}

}  // namespace

Operation prepare(const step::SoftmaxLoss& step, Team& team) {
    return {[step, &team, losses = std::vector<double>(step.logits.shape.batch)]() mutable {
        team.run(step.logits.shape.batch, [&](int image, Worker&) { losses[image] = image_loss(step, image); });
        *step.loss.at<float>() = std::accumulate(losses.begin(), losses.end(), 0.0);
    }};
}

}  // namespace dusknet::cpu
