#include "detect/detector.h"

#include <algorithm>

#include "detect/proposals.h"

namespace dusknet {

namespace {

// In a box finder's place: every class, in order, with its probability.
class ClassFinder final : public BoxFinder {
public:
    ClassFinder(const Model& model, Executor& executor) : model_(model), executor_(executor) {}

    std::vector<std::vector<Detection>> find(std::span<const BoxMapping> mappings, float /*threshold*/,
                                             Suppression /*suppression*/) override {
        const View output = executor_.plan().outputs[0];
        const std::vector<float> logits = executor_.read(output);
        const size_t count = logits.size() / output.shape.batch;
        std::vector<std::vector<Detection>> lists(mappings.size());
        for (size_t image = 0; image < lists.size(); ++image)
            for (const float probability : model_.probabilities(std::span(logits).subspan(image * count, count)))
                lists[image].push_back({static_cast<int>(lists[image].size()), probability, {0.5F, 0.5F, 1, 1}});
        return lists;
    }

private:
    const Model& model_;
    Executor& executor_;
};

Fit fit_for(const Model& model, const Plan& plan, const DetectSettings& settings) {
    if (plan.heads.empty()) return Fit::crop;
    return settings.letterbox || model.letterbox ? Fit::letterbox : Fit::stretch;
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
    finder_ = heads.empty() ? std::make_unique<ClassFinder>(model_, inference_.executor())
                            : backend().make_box_finder(std::move(heads));
}

std::vector<std::vector<Detection>> Detector::detect(std::span<const Frame* const> frames,
                                                     const DetectSettings& settings) {
    return detect(views_of(frames), settings);
}

std::vector<std::vector<Detection>> Detector::detect(std::span<const FrameView> frames,
                                                     const DetectSettings& settings) {
    const Fit fit = fit_for(model_, inference_.executor().plan(), settings);
    std::vector<std::vector<Detection>> lists;
    while (lists.size() < frames.size()) {
        const auto some = frames.subspan(lists.size(), std::min<size_t>(batch_, frames.size() - lists.size()));
        const std::vector<BoxMapping> mappings = encode_blanked(encoder(), some, fit, settings.blank);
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
