#include "detect/detector.h"

#include <algorithm>

#include "detect/proposals.h"

namespace dusknet {

namespace {

std::vector<std::vector<Detection>> classify(const Model& model, Executor& executor, size_t images) {
    const View output = executor.plan().outputs[0];
    const std::vector<float> logits = executor.read(output);
    const size_t count = logits.size() / output.shape.batch;
    std::vector<std::vector<Detection>> lists(images);
    for (size_t image = 0; image < images; ++image)
        for (const float probability : model.probabilities(std::span(logits).subspan(image * count, count)))
            lists[image].push_back({static_cast<int>(lists[image].size()), probability, {0.5F, 0.5F, 1, 1}});
    return lists;
}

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
    if (model.graph.softmax() == nullptr) model.require_detector();
    connect();
}

void Detector::connect() {
    const Graph& graph = model_.graph;
    const Plan& plan = inference_.executor().plan();
    std::vector<HeadOutput> heads;
    heads.reserve(plan.heads.size());
    for (const int node : plan.heads) heads.push_back({graph.head(node), plan.outputs[heads.size()]});
    encoder_ = backend().make_encoder(network_inputs(graph, plan));
    if (!heads.empty()) finder_ = backend().make_box_finder(std::move(heads));
}

std::vector<std::vector<Detection>> Detector::detect(std::span<const Frame* const> frames,
                                                     const DetectSettings& settings) {
    const Fit fit = !finder_ ? Fit::crop : settings.letterbox || model_.letterbox ? Fit::letterbox : Fit::stretch;
    std::vector<std::vector<Detection>> lists;
    while (lists.size() < frames.size()) {
        const auto some = frames.subspan(lists.size(), std::min<size_t>(batch_, frames.size() - lists.size()));
        const std::vector<BoxMapping> mappings = encode_blanked(*encoder_, some, fit, settings.blank);
        inference_.executor().run();
        auto found = !finder_             ? classify(model_, inference_.executor(), some.size())
                     : settings.proposals ? find_proposals(model_.graph, inference_.executor(), mappings,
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
