#include "dataset/anchors.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/random.h"

namespace dusknet {
namespace {

// k-means++: each new anchor is a box, drawn by the square of its distance from the anchors so far.
std::vector<Extent> first_guess(std::span<const Extent> boxes, int count, Random random) {
    std::vector<Extent> anchors{boxes[random.below(static_cast<int>(boxes.size()))]};
    std::vector<double> sums(boxes.size());
    while (std::ssize(anchors) < count) {
        double total = 0;
        for (size_t i = 0; i < boxes.size(); ++i)
            sums[i] = total += std::pow(1 - best_anchor(boxes[i], anchors).overlap, 2);
        anchors.push_back(boxes[std::ranges::lower_bound(sums, total * random.uniform()) - sums.begin()]);
    }
    return anchors;
}

// Moves each anchor to the geometric mean of its boxes, since IoU depends on ratios. False once none moves.
bool refine(std::span<const Extent> boxes, std::vector<Extent>& anchors) {
    struct Sum {
        double width = 0, height = 0, count = 0;
    };
    std::vector<Sum> sums(anchors.size());
    for (const Extent box : boxes) {
        Sum& sum = sums[best_anchor(box, anchors).anchor];
        sum = {sum.width + std::log(box.width), sum.height + std::log(box.height), sum.count + 1};
    }
    bool moved = false;
    for (size_t i = 0; i < anchors.size(); ++i) {
        const auto [width, height, count] = sums[i];
        if (count == 0) continue;
        const Extent mean{float(std::exp(width / count)), float(std::exp(height / count))};
        moved |= best_anchor(mean, {&anchors[i], 1}).overlap < 0.999F;
        anchors[i] = mean;
    }
    return moved;
}

}  // namespace

Fitting best_anchor(Extent box, std::span<const Extent> anchors) {
    Fitting best{0, 0};
    for (size_t i = 0; i < anchors.size(); ++i) {
        const float overlap = iou({0, 0, box.width, box.height}, {0, 0, anchors[i].width, anchors[i].height});
        if (overlap > best.overlap) best = {i, overlap};
    }
    return best;
}

double mean_overlap(std::span<const Extent> boxes, std::span<const Extent> anchors) {
    double sum = 0;
    for (const Extent box : boxes) sum += best_anchor(box, anchors).overlap;
    return sum / boxes.size();
}

std::vector<Extent> cluster_anchors(std::span<const Extent> boxes, int count, uint64_t seed) {
    constexpr int attempts = 8, most_rounds = 100, most_used = 20'000;
    std::vector<Extent> used(boxes.begin(), boxes.end());
    if (used.size() > most_used) {
        Random random(seed);
        used.resize(most_used);
        for (Extent& box : used) box = boxes[random.bits() % boxes.size()];
    }
    std::vector<std::vector<Extent>> tries(attempts);
    parallel_for(attempts, [&](int64_t i) {
        tries[i] = first_guess(used, count, Random(seed).fork(i));
        for (int round = 0; round < most_rounds && refine(used, tries[i]);) ++round;
    });
    std::vector<Extent> best =
        std::ranges::max(tries, {}, [&](const auto& anchors) { return mean_overlap(used, anchors); });
    std::ranges::sort(best, {}, [](Extent anchor) { return anchor.width * anchor.height; });
    return best;
}

}  // namespace dusknet
