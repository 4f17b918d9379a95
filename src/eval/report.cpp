#include "eval/report.h"

#include <fmt/core.h>

#include <functional>

#include "io/json_text.h"

namespace dusknet {
namespace {

template <class Value>
std::string json_column(const std::vector<OperatingPoint>& curve, Value value) {
    std::string text;
    for (const OperatingPoint& point : curve)
        text += fmt::format("{}{:.6g}", text.empty() ? "" : ", ", std::invoke(value, point));
    return "[" + text + "]";
}

std::string json_members(const Performance& performance, std::string_view indent) {
    const OperatingPoint& point = performance.at_threshold;
    const auto& curve = performance.curve;
    return fmt::format(
        R"({0}"precision": {1}, "recall": {2}, "f1": {3},
{0}"fppi": {4}, "miss_rate": {5}, "log_average_miss_rate": {6},
{0}"labels": {7}, "tp": {8}, "fp": {9}, "fn": {10}, "average_iou": {11},
{0}"curves": {{
{0} "score": {12},
{0} "precision": {13},
{0} "recall": {14},
{0} "fppi": {15},
{0} "miss_rate": {16}
{0}}})",
        indent, point.precision(), point.recall(), point.f1(), point.fppi(), point.miss_rate(),
        performance.log_average_miss_rate, point.labels, point.hits, point.false_positives, point.misses(),
        performance.average_iou, json_column(curve, &OperatingPoint::score),
        json_column(curve, &OperatingPoint::precision), json_column(curve, &OperatingPoint::recall),
        json_column(curve, &OperatingPoint::fppi), json_column(curve, &OperatingPoint::miss_rate));
}

std::string json_kitti(std::span<const KittiScore> kitti) {
    std::string text;
    for (const KittiScore& score : kitti) {
        text += fmt::format(R"({}  {{"name": {}, "iou_thresh": {:g})", text.empty() ? "" : ",\n",
                            json_string(score.name), score.iou_threshold);
        for (size_t i = 0; i < score.levels.size(); ++i) {
            const auto [labels, ap11, ap40] = score.levels[i];
            text += fmt::format(",\n   \"{}\": {{\"ap11\": {}, \"ap40\": {}, \"labels\": {}}}", kitti_levels[i], ap11,
                                ap40, labels);
        }
        text += "}";
    }
    return text.empty() ? "" : ",\n \"kitti\": [\n" + text + "\n ]";
}

}  // namespace

std::string printed_scores(const Scores& scores, const ScoreRules& rules, std::span<const std::string> names) {
    const OperatingPoint& all = scores.overall.at_threshold;
    const OperatingPoint last = scores.overall.curve.empty() ? OperatingPoint() : scores.overall.curve.back();
    std::string text = fmt::format("\n detections_count = {}, unique_truth_count = {}  \n",
                                   last.hits + last.false_positives, all.labels);
    for (size_t id = 0; id < names.size(); ++id) {
        const OperatingPoint& point = scores.classes[id].at_threshold;
        text += fmt::format("class_id = {}, name = {}, ap = {:.2f}%   \t (TP = {}, FP = {}) {}\n", id, names[id],
                            100 * scores.classes[id].average_precision, point.hits, point.false_positives,
                            point.labels == 0 ? "no labels: counts as 0 in the mean" : "");
    }
    const std::string at_threshold = fmt::format(" for conf_thresh = {:.2f},", rules.threshold);
    text += fmt::format("\n{} precision = {:.2f}, recall = {:.2f}, F1-score = {:.2f} \n", at_threshold, all.precision(),
                        all.recall(), all.f1());
    text += fmt::format("{} TP = {}, FP = {}, FN = {}, average IoU = {:.2f} % \n", at_threshold, all.hits,
                        all.false_positives, all.misses(), 100 * scores.overall.average_iou);
    text += fmt::format(" FPPI = {:.3f}, miss rate = {:.3f}, log-average miss rate = {:.3f}\n", all.fppi(),
                        all.miss_rate(), scores.overall.log_average_miss_rate);
    text += fmt::format(
        "\n IoU threshold = {:2.0f} %, used {} \n", 100 * rules.iou_threshold,
        rules.points == 0 ? "Area-Under-Curve for each unique Recall" : fmt::format("{} Recall-points", rules.points));
    return text + fmt::format(" mean average precision (mAP@{:.2f}) = {:f}, or {:.2f} % \n", rules.iou_threshold,
                              scores.map, 100 * scores.map);
}

std::string printed_scores(std::span<const KittiScore> kitti) {
    std::string text;
    bool has_few_labels = false;
    for (const KittiScore& score : kitti) {
        text += fmt::format("\n KITTI, {} at IoU {:.2f}\n {:8} {:>8} {:>8} {:>7}\n", score.name, score.iou_threshold,
                            "", "AP11", "AP40", "labels");
        for (size_t i = 0; i < score.levels.size(); ++i) {
            const auto [labels, ap11, ap40] = score.levels[i];
            text += fmt::format(" {:8} {:7.2f}% {:7.2f}% {:7}\n", kitti_levels[i], 100 * ap11, 100 * ap40, labels);
            has_few_labels |= labels <= 40;
        }
    }
    return has_few_labels
               ? text + "\n With 40 labels or fewer, KITTI's rules keep even a perfect detector under 100%.\n"
               : text;
}

std::string json_scores(const Scores& scores, const ScoreRules& rules, std::span<const std::string> names,
                        std::span<const KittiScore> kitti) {
    std::string text = fmt::format(
        "{{\n \"map\": {},\n \"iou_thresh\": {}, \"thresh\": {}, \"points\": {}, \"images\": {},\n{},\n \"classes\": [",
        scores.map, rules.iou_threshold, rules.threshold, rules.points, scores.overall.at_threshold.images,
        json_members(scores.overall, " "));
    for (size_t id = 0; id < names.size(); ++id) {
        text += fmt::format("{}\n  {{\n   \"class_id\": {}, \"name\": {}, \"ap\": {},\n{}\n  }}", id == 0 ? "" : ",",
                            id, json_string(names[id]), scores.classes[id].average_precision,
                            json_members(scores.classes[id], "   "));
    }
    return text + "\n ]" + json_kitti(kitti) + "\n}\n";
}

}  // namespace dusknet
