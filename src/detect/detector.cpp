#include "detect/detector.h"

#include <algorithm>

#include "detect/proposals.h"

namespace dusknet {

namespace {

void keep_best(std::vector<Detection>& list, size_t count) {
    if (list.size() <= count) return;
    std::ranges::stable_sort(list, std::greater(), &Detection::score);
    list.resize(count);
    std::ranges::stable_sort(list, {}, &Detection::class_id);
}

}  // namespace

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
    heads.reserve(plan.heads.size());
    for (const int node : plan.heads) heads.push_back({graph.head(node), plan.outputs[heads.size()]});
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
        auto found = settings.proposals ? find_proposals(model_.graph, inference_.executor(), mappings,
                                                         settings.threshold, settings.nms)
                                        : finder_->find(mappings, settings.threshold,
                                                        {settings.nms, model_.nms_exponent, model_.most_candidates});
        if (inference_.widen_after_overflow())
            connect();
        else
            std::ranges::move(found, std::back_inserter(lists));
    }
    for (std::vector<Detection>& list : lists) keep_best(list, model_.most_detections);
    return lists;
}

}  // namespace dusknet
