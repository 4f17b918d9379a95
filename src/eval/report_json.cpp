#include <fmt/core.h>

#include <charconv>
#include <functional>

#include "eval/report.h"
#include "io/json_text.h"

namespace dusknet {
namespace {

// The texts of items 0 to count - 1, in brackets.
std::string json_array(size_t count, const std::function<std::string(size_t)>& item) {
    std::string text = "[";
    for (size_t i = 0; i < count; ++i) text += (i == 0 ? "\n  " : ",\n  ") + item(i);
    return text + (count == 0 ? "]" : "\n ]");
}

template <class Number>
std::string or_null(std::optional<Number> number) {
    return number ? fmt::format("{}", *number) : "null";
}

// The curves of a large set hold a million numbers, and to_chars writes a float several times as fast as fmt.
template <class Value>
std::string json_column(const std::vector<OperatingPoint>& curve, Value value) {
    std::string text = "[";
    for (const OperatingPoint& point : curve) {
        char digits[32];
        if (text.size() > 1) text += ", ";
        text.append(digits, std::to_chars(digits, std::end(digits), float(std::invoke(value, point))).ptr);
    }
    return text + "]";
}

std::string json_counts(const OperatingPoint& point) {
    return fmt::format(R"("precision": {}, "recall": {}, "f1": {}, "fppi": {}, "miss_rate": {}, )"
                       R"("labels": {}, "tp": {}, "fp": {}, "fn": {})",
                       point.precision(), point.recall(), point.f1(), point.fppi(), point.miss_rate(), point.labels,
                       point.hits, point.false_positives, point.misses());
}

std::string json_members(const Performance& performance, std::string_view indent) {
    const OperatingPoint& best = performance.best;
    const auto& curve = performance.curve;
    return fmt::format(
        R"({0}{1},
{0}"log_average_miss_rate": {2}, "average_iou": {3},
{0}"best": {4},
{0}"curves": {{
{0} "score": {5},
{0} "precision": {6},
{0} "recall": {7},
{0} "fppi": {8},
{0} "miss_rate": {9}
{0}}})",
        indent, json_counts(performance.at_threshold), performance.log_average_miss_rate, performance.average_iou,
        best.hits == 0 ? "null" : fmt::format(R"({{"thresh": {}, {}}})", best.score, json_counts(best)),
        json_column(curve, &OperatingPoint::score), json_column(curve, &OperatingPoint::precision),
        json_column(curve, &OperatingPoint::recall), json_column(curve, &OperatingPoint::fppi),
        json_column(curve, &OperatingPoint::miss_rate));
}

std::string json_bands(std::span<const Band> bands, bool with_map) {
    return json_array(bands.size(), [&](size_t i) {
        const auto& [from, to, counts, map] = bands[i];
        return fmt::format(R"({{"from": {}, "to": {}, {}{}}})", or_null(from), or_null(to),
                           with_map ? fmt::format(R"("images": {}, "map": {}, )", counts.images, or_null(map)) : "",
                           json_counts(counts));
    });
}

std::string json_coco(const CocoScores::Figures& figures) {
    std::string text;
    for (size_t i = 0; i < figures.size(); ++i)
        text += fmt::format(R"({}"{}": {})", i == 0 ? "" : ", ", coco_figures[i].key, figures[i]);
    return "\"coco\": {" + text + "}";
}

std::string json_kitti(const KittiScore& score) {
    std::string text = fmt::format(R"({{"name": {}, "iou_thresh": {:g})", json_string(score.name), score.iou_threshold);
    for (size_t i = 0; i < score.levels.size(); ++i) {
        const auto [labels, ap11, ap40] = score.levels[i];
        text += fmt::format(",\n   \"{}\": {{\"ap11\": {}, \"ap40\": {}, \"labels\": {}}}", kitti_levels[i], ap11, ap40,
                            labels);
    }
    return text + "}";
}

std::string json_class(const Evaluation& evaluation, size_t id) {
    return fmt::format("{{\n   \"class_id\": {}, \"name\": {}, \"ap\": {},\n{}{}\n  }}", id,
                       json_string(evaluation.names[id]), evaluation.average_precision(id),
                       evaluation.coco ? "   " + json_coco(evaluation.coco->classes[id]) + ",\n" : "",
                       json_members(evaluation.scores.classes[id], "   "));
}

}  // namespace

std::string json_of(const Evaluation& evaluation) {
    const ScoreRules& rules = evaluation.rules;
    const auto& kitti = evaluation.kitti;
    std::string text = fmt::format(
        "{{\n \"map\": {},\n \"iou_thresh\": {}, \"thresh\": {}, \"points\": {}, \"images\": {},\n", evaluation.map(),
        rules.iou_threshold, rules.threshold, rules.points, evaluation.scores.overall.at_threshold.images);
    if (evaluation.coco) text += " " + json_coco(evaluation.coco->mean) + ",\n";
    if (!kitti.empty())
        text += " \"kitti\": " + json_array(kitti.size(), [&](size_t i) { return json_kitti(kitti[i]); }) + ",\n";
    return text +
           fmt::format(" \"by_distance\": {},\n \"by_brightness\": {},\n{},\n \"classes\": {}\n}}\n",
                       json_bands(evaluation.by_distance, false), json_bands(evaluation.by_brightness, true),
                       json_members(evaluation.scores.overall, " "),
                       json_array(evaluation.names.size(), [&](size_t id) { return json_class(evaluation, id); }));
}

}  // namespace dusknet
