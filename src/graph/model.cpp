#include "graph/model.h"

#include "core/error.h"

namespace dusknet {

void Model::require_detector() const {
    if (graph.softmax() != nullptr)
        fail("{}: has no detection layer and ends in [softmax]; use the `classifier` commands", origin);
    if (graph.heads().empty()) fail("{}: has no detection layer; end each head with [yolo], [region] or [ssd]", origin);
    if (!input_faults.empty()) throw Error(input_faults.front());
}

void Model::require_classifier() const {
    if (!graph.heads().empty()) fail("{}: is a detector, not a classifier; use the `detector` commands", origin);
    if (graph.softmax() == nullptr) fail("{}: is not a classifier; end it with [softmax]", origin);
    if (!input_faults.empty()) throw Error(input_faults.front());
}

void Model::require_trainable() const {
    if (!training_faults.empty()) throw Error(training_faults.front());
    if (training.schedule.max_batches == 0)
        fail("{}: [net] needs max_batches=, the number of steps to train for", origin);
}

std::vector<float> Model::probabilities(std::span<const float> logits) const {
    const Softmax& rule = *graph.softmax();
    const Shape shape = graph.nodes[graph.outputs()[0]].shape;
    const auto scaled = [&](int i) {
        return logits[i % shape.area() * shape.channels + i / shape.area()] / rule.temperature;
    };
    std::vector<float> all(rule.classes);
    for (int first = 0; first < rule.classes; first += rule.group_size()) {
        const float partition = log_sum_exp(scaled, first, first + rule.group_size());
        for (int i = first; i < first + rule.group_size(); ++i) all[i] = std::exp(scaled(i) - partition);
    }
    return all;
}

}  // namespace dusknet
