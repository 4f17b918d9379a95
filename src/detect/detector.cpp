#include "detect/detector.h"

#include <algorithm>

namespace dusknet {

Detector::Detector(Backend& backend, const Model& model, const Weights& weights, int batch)
    : model_(model),
      batch_(batch),
      parameters_(backend, model.graph, weights),
      inference_(model.graph, parameters_, plan_options(backend.traits(), batch)) {
    model.require_detector();
    connect();
}

void Detector::connect() {
    const Graph& graph = model_.graph;
    const Plan& plan = inference_.executor().plan();
    std::vector<HeadOutput> heads;
    for (const int node : graph.heads())
        heads.push_back({std::get<op::Yolo>(graph.nodes[node].op).head, plan.outputs[heads.size()]});
    encoder_ = backend().make_encoder(network_inputs(graph, plan));
    finder_ = backend().make_box_finder(std::move(heads));
}

std::vector<std::vector<Detection>> Detector::detect(std::span<const Frame* const> frames,
                                                     const DetectSettings& settings) {
    const Fit fit = settings.letterbox || model_.letterbox ? Fit::letterbox : Fit::stretch;
    std::vector<std::vector<Detection>> lists;
    while (lists.size() < frames.size()) {
        const auto some = frames.subspan(lists.size(), std::min<size_t>(batch_, frames.size() - lists.size()));
        const std::vector<BoxMapping> mappings = encoder_->encode(some, fit);
        inference_.executor().run();
        auto found = finder_->find(mappings, settings.threshold, {settings.nms, model_.nms_exponent});
        if (inference_.widen_after_overflow())
            connect();
        else
            std::ranges::move(found, std::back_inserter(lists));
    }
    return lists;
}

}  // namespace dusknet
