// SSD's loss by exhaustive search and sorting. It shares only the priors and IoU with the product.
#include <algorithm>

#include "plan/priors.h"
#include "support/reference.h"

namespace dusknet::test {
namespace {

struct Prior {
    Box box;
    const double* logits;
    double* dlogits;
    int values;
    int truth = -1;
    float overlap = 0;  // with the closest truth

    double probability(int i) const {
        double sum = 0;
        for (int k = 4; k < values; ++k) sum += std::exp(logits[k] - logits[i]);
        return 1 / sum;
    }
};

void match(std::vector<Prior>& priors, const std::vector<Label>& truths, float threshold) {
    std::vector<bool> matched(truths.size());
    for (size_t round = 0; round < truths.size(); ++round) {
        float best = 1e-6F;
        std::pair<Prior*, int> pair = {};
        for (Prior& prior : priors)
            for (int t = 0; t < std::ssize(truths); ++t)
                if (prior.truth < 0 && !matched[t] && iou(prior.box, truths[t].box) > best)
                    best = iou(prior.box, truths[t].box), pair = {&prior, t};
        if (pair.first != nullptr) matched[pair.first->truth = pair.second] = true;
    }
    for (Prior& prior : priors) {
        const auto closest =
            std::ranges::max_element(truths, {}, [&](const Label& it) { return iou(prior.box, it.box); });
        prior.overlap = truths.empty() ? 0 : iou(prior.box, closest->box);
        if (prior.truth < 0 && prior.overlap >= threshold) prior.truth = static_cast<int>(closest - truths.begin());
    }
}

double class_loss(const Prior& prior, int right) {
    for (int i = 4; i < prior.values; ++i) prior.dlogits[i] = prior.probability(i) - (i == right);
    return -std::log(prior.probability(right));
}

double box_loss(const Prior& prior, Box truth, double weight) {
    const Box p = prior.box;
    const double targets[] = {(double{truth.x} - p.x) / (0.1 * p.width), (double{truth.y} - p.y) / (0.1 * p.height),
                              std::log(double{truth.width} / p.width) / 0.2,
                              std::log(double{truth.height} / p.height) / 0.2};
    double loss = 0;
    for (int i = 0; i < 4; ++i) {
        const double error = prior.logits[i] - targets[i];
        loss += weight * (std::abs(error) < 1 ? error * error / 2 : std::abs(error) - 0.5);
        prior.dlogits[i] = weight * std::clamp(error, -1.0, 1.0);
    }
    return loss;
}

}  // namespace

void reference_ssd_loss(Reference& memory, const step::SsdLoss& step) {
    const std::vector<Box> boxes = all_priors(step);
    const SsdRules rules = step.maps[0].head.ssd;
    std::vector<Prior> all;
    double loss = 0;
    int positives = 0;
    for (int image = 0; image < step.truths.shape.batch; ++image) {
        std::vector<Label> truths;
        const std::vector<float> values(memory.at(step.truths, image),
                                        memory.at(step.truths, image) + step.truths.shape.channels);
        for (const Truths list{values.data(), step.truths.shape.channels / Truths::values};
             list.has(static_cast<int>(truths.size()));)
            truths.push_back(list[static_cast<int>(truths.size())]);
        std::vector<Prior> priors;
        for (const step::SsdMap& map : step.maps)
            for (int area = map.logits.shape.area(), pixel = image * area; pixel < (image + 1) * area; ++pixel)
                for (int size = map.head.values_per_slot(), first = 0; first < map.logits.shape.channels; first += size)
                    priors.push_back({boxes[priors.size()], memory.at(map.logits, pixel) + first,
                                      memory.at(map.dlogits, pixel) + first, size});
        match(priors, truths, rules.match_thresh);

        std::vector<Prior> negatives;
        const int before = positives;
        for (const Prior& prior : priors) {
            std::fill_n(prior.dlogits, prior.values, 0);
            if (prior.truth < 0 && prior.overlap < rules.negative_thresh) negatives.push_back(prior);
            if (prior.truth < 0) continue;
            ++positives;
            loss += class_loss(prior, 5 + truths[prior.truth].class_id) +
                    box_loss(prior, truths[prior.truth].box, rules.box_weight);
        }
        std::ranges::stable_sort(negatives, {}, [](const Prior& prior) { return prior.probability(4); });
        negatives.resize(std::min(negatives.size(), static_cast<size_t>(rules.negative_ratio * (positives - before))));
        for (const Prior& prior : negatives) loss += class_loss(prior, 4);
        all.insert(all.end(), priors.begin(), priors.end());
    }
    const double scale = 1.0 * step.truths.shape.batch / std::max(1, positives);
    for (const Prior& prior : all)
        for (int i = 0; i < prior.values; ++i) prior.dlogits[i] *= scale;
    *memory.at(step.loss) = loss * scale;
}

}  // namespace dusknet::test
