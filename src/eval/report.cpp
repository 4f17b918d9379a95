#include "eval/report.h"

#include <fmt/core.h>

namespace dusknet {
namespace {

std::string range_of(const Band& band) {
    if (!band.from) return "unknown";
    return band.to ? fmt::format("{} to {}", *band.from, *band.to) : fmt::format("from {}", *band.from);
}

std::string printed_bands(std::span<const Band> bands, std::string_view heading, bool with_map) {
    if (bands.empty()) return "";
    const auto rate = [](double value, int out_of) { return out_of == 0 ? "-" : fmt::format("{:.3f}", value); };
    constexpr std::string_view row = " {:13} {:>7} {:>7} {:>7} {:>7} {:>10} {:>7} {:>7}{}\n";
    std::string text = "\n" + fmt::format(row, heading, "labels", "found", "missed", "false", "precision", "recall",
                                          "F1", with_map ? "      AP  images" : "");
    for (const Band& band : bands) {
        const OperatingPoint& it = band.counts;
        text += fmt::format(
            row, range_of(band), it.labels, it.hits, it.misses(), it.false_positives,
            rate(it.precision(), it.hits + it.false_positives), rate(it.recall(), it.labels), rate(it.f1(), it.labels),
            with_map ? fmt::format(" {:>7} {:7}", rate(band.map.value_or(0), it.labels), it.images) : "");
    }
    return text;
}

std::string printed_best(const OperatingPoint& best) {
    if (best.hits == 0) return "";
    return fmt::format(" best F1 = {:.3f} at -thresh {}: precision {:.3f}, recall {:.3f}\n", best.f1(), best.score,
                       best.precision(), best.recall());
}

// The lines of pycocotools' summary, which scripts look for.
std::string printed_coco(const CocoScores::Figures& figures) {
    constexpr std::string_view sizes[] = {"all", "small", "medium", "large"};
    std::string text = "\n";
    for (size_t i = 0; i < figures.size(); ++i) {
        const CocoFigure& it = coco_figures[i];
        text += fmt::format(" Average {} @[ IoU={:9} | area={:>6} | maxDets={:3} ] = {:.3f}\n",
                            it.is_recall ? "Recall     (AR)" : "Precision  (AP)",
                            it.overlap == 0 ? "0.50:0.95" : fmt::format("{:.2f}", it.overlap),
                            sizes[static_cast<int>(it.size)], it.most_detections, figures[i]);
    }
    return text;
}

std::string darknet_lines(const Scores& scores, const ScoreRules& rules, std::span<const std::string> names) {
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
    text += printed_best(scores.overall.best);
    text += fmt::format(
        "\n IoU threshold = {:2.0f} %, used {} \n", 100 * rules.iou_threshold,
        rules.points == 0 ? "Area-Under-Curve for each unique Recall" : fmt::format("{} Recall-points", rules.points));
    return text + fmt::format(" mean average precision (mAP@{:.2f}) = {:f}, or {:.2f} % \n", rules.iou_threshold,
                              scores.map, 100 * scores.map);
}

std::string printed_kitti(std::span<const KittiScore> kitti) {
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

}  // namespace

std::string printed(const Evaluation& evaluation) {
    return printed_bands(evaluation.by_distance, "distance (m)", false) +
           printed_bands(evaluation.by_brightness, "brightness", true) +
           darknet_lines(evaluation.scores, evaluation.rules, evaluation.names) +
           (evaluation.coco ? printed_coco(evaluation.coco->mean) : "") + printed_kitti(evaluation.kitti);
}

}  // namespace dusknet
