#include "eval/scores.h"

#include <algorithm>
#include <cmath>

namespace dusknet {
namespace {

struct Verdict {
    int class_id;
    float score;
    float overlap;  // with its label, or 0 for a false positive
};

// The label of the detection's class that it overlaps most, and by more than the threshold; or -1.
int best_label(const Detection& detection, std::span<const Label> labels, float threshold) {
    int best = -1;
    for (size_t i = 0; i < labels.size(); ++i) {
        if (labels[i].class_id != detection.class_id) continue;
        if (const float overlap = iou(detection.box, labels[i].box); overlap > threshold) {
            threshold = overlap;
            best = static_cast<int>(i);
        }
    }
    return best;
}

// COCO's rule: more than the threshold of the detection's own area lies in the crowd.
bool is_in_crowd(const Detection& detection, std::span<const Label> crowds, float threshold) {
    const Box box = detection.box;
    return std::ranges::any_of(crowds, [&](const Label& crowd) {
        const float width = smaller(box.right(), crowd.box.right()) - larger(box.left(), crowd.box.left());
        const float height = smaller(box.bottom(), crowd.box.bottom()) - larger(box.top(), crowd.box.top());
        return crowd.class_id == detection.class_id && width > 0 && width * height > threshold * box.width * box.height;
    });
}

// Calls give(detection, its label or -1) for each hit and false positive, by falling score. Returns the labels found.
template <class Give>
std::vector<bool> judge(const ImageResult& image, std::vector<Detection> detections, float iou_threshold, Give give) {
    std::vector<bool> taken(image.labels.size());
    std::ranges::stable_sort(detections, std::greater(), &Detection::score);
    for (const Detection& detection : detections) {
        const int label = best_label(detection, image.labels, iou_threshold);
        if (label < 0 && best_label(detection, image.difficult, iou_threshold) >= 0) continue;
        const bool hit = label >= 0 && !taken[label];
        if (!hit && is_in_crowd(detection, image.crowds, iou_threshold)) continue;
        if (hit) taken[label] = true;
        give(detection, hit ? label : -1);
    }
    return taken;
}

// The number with the fewest decimals that, as a threshold, keeps the one score and drops the other.
float threshold_between(float kept, float dropped) {
    for (int decimals = 1; decimals < 8; ++decimals) {
        const double scale = std::pow(10.0, decimals);
        const auto rounded = static_cast<float>(std::round((kept + dropped) / 2 * scale) / scale);
        if (rounded >= dropped && rounded < kept) return rounded;
    }
    return dropped;
}

// No threshold parts equal scores. Of equal F1s, the highest threshold wins.
OperatingPoint best_f1(std::span<const Verdict> verdicts, OperatingPoint point, float lowest_known) {
    OperatingPoint best = point;
    float dropped = 0;
    for (size_t i = 0; i < verdicts.size(); ++i) {
        point.score = verdicts[i].score;
        ++(verdicts[i].overlap > 0 ? point.hits : point.false_positives);
        const float next = i + 1 < verdicts.size() ? verdicts[i + 1].score : lowest_known;
        if (next != point.score && point.f1() > best.f1()) best = point, dropped = next;
    }
    if (best.hits > 0) best.score = threshold_between(best.score, dropped);
    return best;
}

double average_precision(std::span<const OperatingPoint> curve, int points) {
    std::vector<double> envelope(curve.size() + 1);  // the best precision at this recall or beyond
    for (size_t i = curve.size(); i-- > 0;) envelope[i] = std::max(envelope[i + 1], curve[i].precision());
    double sum = 0;
    if (points == 0) {
        for (size_t i = 0; i < curve.size(); ++i)
            sum += envelope[i] * (curve[i].recall() - (i == 0 ? 0 : curve[i - 1].recall()));
        return sum;
    }
    for (int point = 0; point < points; ++point) {
        const double recall = double(point) / (points - 1);
        sum += envelope[std::ranges::lower_bound(curve, recall, {}, &OperatingPoint::recall) - curve.begin()];
    }
    return sum / points;
}

// Caltech's: the geometric mean of the miss rate at nine rates of false positives per image, from 0.01 to 1.
double log_average_miss_rate(std::span<const OperatingPoint> curve) {
    constexpr int rates = 9;
    double sum = 0;
    for (int k = 0; k < rates; ++k) {
        const double rate = std::pow(10.0, -2 + k / 4.0);
        const auto beyond = std::ranges::upper_bound(curve, rate, {}, &OperatingPoint::fppi);
        if (beyond != curve.begin()) sum += std::log(std::max(std::prev(beyond)->miss_rate(), 1e-10));
    }
    return std::exp(sum / rates);
}

Performance measure(std::span<const Verdict> verdicts, int labels, int images, const ScoreRules& rules) {
    Performance result{.at_threshold{.score = rules.threshold, .labels = labels, .images = images}};
    OperatingPoint point = result.at_threshold;
    result.best = best_f1(verdicts, point, std::min(lowest_score, rules.threshold));
    for (size_t i = 0; i < verdicts.size(); ++i) {
        const bool hit = verdicts[i].overlap > 0;
        point.score = verdicts[i].score;
        ++(hit ? point.hits : point.false_positives);
        if (hit || i + 1 == verdicts.size() || verdicts[i + 1].overlap > 0) result.curve.push_back(point);
        if (point.score <= rules.threshold) continue;
        ++(hit ? result.at_threshold.hits : result.at_threshold.false_positives);
        result.average_iou += verdicts[i].overlap;
    }
    result.average_iou /= std::max(1, result.at_threshold.hits + result.at_threshold.false_positives);
    result.average_precision = average_precision(result.curve, rules.points);
    result.log_average_miss_rate = labels == 0 ? 0 : log_average_miss_rate(result.curve);
    return result;
}

}  // namespace

Scores score(std::span<const ImageResult> images, int classes, const ScoreRules& rules,
             const std::function<bool(size_t)>& is_chosen) {
    std::vector<Verdict> verdicts;
    std::vector<int> labels(classes);
    int all_labels = 0, image_count = 0;
    for (size_t i = 0; i < images.size(); ++i) {
        if (is_chosen && !is_chosen(i)) continue;
        const ImageResult& image = images[i];
        judge(image, image.detections, rules.iou_threshold, [&](const Detection& it, int label) {
            verdicts.push_back({it.class_id, it.score, label < 0 ? 0 : iou(it.box, image.labels[label].box)});
        });
        for (const Label& label : image.labels) ++labels[label.class_id], ++all_labels;
        ++image_count;
    }
    std::ranges::stable_sort(verdicts, std::greater(), &Verdict::score);
    std::vector<std::vector<Verdict>> by_class(classes);
    for (const Verdict& verdict : verdicts) by_class[verdict.class_id].push_back(verdict);

    Scores scores{.overall = measure(verdicts, all_labels, image_count, rules)};
    for (int id = 0; id < classes; ++id)
        scores.map +=
            scores.classes.emplace_back(measure(by_class[id], labels[id], image_count, rules)).average_precision;
    scores.map /= classes;
    return scores;
}

Outcomes outcomes_of(const ImageResult& image, const ScoreRules& rules) {
    std::vector<Detection> kept = image.detections;
    std::erase_if(kept, [&](const Detection& detection) { return detection.score <= rules.threshold; });
    Outcomes outcomes;
    const auto taken = judge(image, std::move(kept), rules.iou_threshold, [&](const Detection& detection, int label) {
        (label < 0 ? outcomes.false_boxes : outcomes.hits).push_back(detection);
        if (label >= 0) outcomes.found.push_back(image.labels[label]);
    });
    for (size_t i = 0; i < taken.size(); ++i)
        if (!taken[i]) outcomes.missed.push_back(image.labels[i]);
    return outcomes;
}

}  // namespace dusknet
