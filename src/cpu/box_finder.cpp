#include "cpu/box_finder.h"

#include <algorithm>

#include "core/parallel.h"
#include "math/decode.h"

namespace dusknet::cpu {
namespace {

void decode(const HeadOutput& output, int image, ScoreFloor floor, BoxMapping mapping, std::vector<Detection>& found) {
    const Shape shape = output.logits.shape;
    for (int cell = 0; cell < shape.area(); ++cell) {
        const float* values = output.logits.at<float>(int64_t{image} * shape.area() + cell);
        for (int slot = 0; slot < output.head.slot_count; ++slot, values += output.head.values_per_slot()) {
            const Prediction at{cell % shape.width, cell / shape.width, shape.width, shape.height, slot};
            decode_detections(
                output.head, at, [&](int i) { return values[i]; }, {0, output.head.classes}, floor, mapping,
                [&](const Detection& detection) { found.push_back(detection); });
        }
    }
}

std::vector<Detection> suppress(std::vector<Detection> found, Suppression rule) {
    std::ranges::stable_sort(found, {}, [](const Detection& it) { return std::pair(it.class_id, -it.score); });
    std::vector<Detection> kept;
    std::ptrdiff_t class_start = 0;
    int rank = 0;  // within the class
    for (const Detection& candidate : found) {
        if (!kept.empty() && kept.back().class_id != candidate.class_id) class_start = std::ssize(kept), rank = 0;
        if (rank++ >= rule.most_candidates) continue;
        const auto beats = [&](const Detection& better) { return suppresses(rule, better.box, candidate.box); };
        if (std::none_of(kept.begin() + class_start, kept.end(), beats)) kept.push_back(candidate);
    }
    return kept;
}

class CpuBoxFinder : public BoxFinder {
public:
    explicit CpuBoxFinder(std::vector<HeadOutput> heads) : heads_(std::move(heads)) {}

    std::vector<std::vector<Detection>> find(std::span<const BoxMapping> mappings, float threshold,
                                             Suppression suppression) override {
        std::vector<std::vector<Detection>> lists(mappings.size());
        parallel_for(std::ssize(mappings), [&](int64_t image) {
            std::vector<Detection> found;
            for (const HeadOutput& head : heads_)
                decode(head, static_cast<int>(image), ScoreFloor(threshold), mappings[image], found);
            lists[image] = suppress(std::move(found), suppression);
        });
        return lists;
    }

private:
    std::vector<HeadOutput> heads_;
};

}  // namespace

std::unique_ptr<BoxFinder> make_box_finder(std::vector<HeadOutput> heads) {
    return std::make_unique<CpuBoxFinder>(std::move(heads));
}

}  // namespace dusknet::cpu
