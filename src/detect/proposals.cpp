#include "detect/proposals.h"

#include <algorithm>

#include "cpu/box_finder.h"

namespace dusknet {
namespace {

// The logit of a single class that stands for them all. YOLO's is certain; SSD's has the sum of their probabilities.
float any_class(const DetectionHead& head, std::span<const float> logits) {
    constexpr float certain = 30;
    if (head.coding != Coding::ssd) return head.new_coords ? 1 : certain;
    const float top = std::ranges::max(logits);
    float sum = 0;
    for (const float logit : logits) sum += std::exp(logit - top);
    return top + std::log(sum);
}

}  // namespace

std::vector<std::vector<Detection>> find_proposals(const Graph& graph, Executor& executor,
                                                   std::span<const BoxMapping> mappings, float threshold, float nms) {
    const Plan& plan = executor.plan();
    std::vector<std::vector<float>> merged(plan.heads.size());
    std::vector<HeadOutput> outputs;
    for (size_t i = 0; i < plan.heads.size(); ++i) {
        DetectionHead head = graph.head(plan.heads[i]);
        const std::vector<float> logits = executor.read(plan.outputs[i]);
        for (std::span rest(logits); !rest.empty(); rest = rest.subspan(head.values_per_slot())) {
            merged[i].insert(merged[i].end(), rest.begin(), rest.begin() + DetectionHead::first_class);
            merged[i].push_back(any_class(head, rest.subspan(DetectionHead::first_class, head.classes)));
        }
        head.classes = 1;
        View view{.shape = plan.outputs[i].shape, .type = Type::f32};
        view.data = merged[i].data();
        view.pitch = view.shape.channels = head.slot_count * head.values_per_slot();
        outputs.push_back({head, view});
    }
    return cpu::make_box_finder(std::move(outputs))->find(mappings, threshold, {nms});
}

}  // namespace dusknet
