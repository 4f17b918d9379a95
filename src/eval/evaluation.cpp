#include "eval/evaluation.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "eval/pixel_box.h"

namespace dusknet {
namespace {

std::vector<KittiImage> kitti_images(std::span<const ImageResult> results, const ValidationSet& set) {
    std::vector<std::string> types(set.names.size());
    std::ranges::transform(set.names, types.begin(), lower_case);
    std::vector<KittiImage> images(results.size());
    for (size_t i = 0; i < images.size(); ++i) {
        images[i].objects = set.kitti_objects[i];
        for (const auto& [class_id, score, box] : results[i].detections)
            images[i].detections.push_back(
                {types[class_id], score, in_pixels(box, results[i].width, results[i].height)});
    }
    return images;
}

std::vector<CocoImage::Truth> truths_of(const ImageResult& result, Frame::Size size) {
    std::vector<CocoImage::Truth> truths;
    const auto add = [&](std::span<const Label> labels, Standing standing) {
        for (const Label& label : labels) {
            const PixelBox box = in_pixels(label.box, size.width, size.height);
            truths.push_back({label.class_id, box, area(box), standing});
        }
    };
    add(result.labels, Standing::ordinary);
    add(result.difficult, Standing::difficult);
    add(result.crowds, Standing::crowd);
    return truths;
}

// In the order of their ids if they have any, which is how pycocotools ranks equal scores.
std::vector<CocoImage> coco_images(std::span<const ImageResult> results, const ValidationSet& set) {
    const bool is_json = !set.coco_ids.empty();
    std::vector<size_t> order(results.size());
    std::iota(order.begin(), order.end(), 0);
    if (is_json) {
        std::vector<std::pair<double, std::string_view>> ids;
        ids.reserve(order.size());
        for (const std::string& id : set.coco_ids) ids.emplace_back(parse_number(id).value_or(0), id);
        std::ranges::sort(order, {}, [&](size_t i) { return ids[i]; });
    }
    std::vector<CocoImage> images;
    for (const size_t i : order) {
        const ImageResult& result = results[i];
        const Frame::Size size = set.data.samples[i].size.value_or(Frame::Size{result.width, result.height});
        CocoImage& image = images.emplace_back(CocoImage{is_json ? set.coco_truths[i] : truths_of(result, size)});
        image.detections.reserve(result.detections.size());
        for (const auto& [class_id, score, box] : result.detections)
            image.detections.push_back({class_id, score, in_pixels(box, size.width, size.height)});
    }
    return images;
}

}  // namespace

float usual_nms(Metric metric) { return metric == Metric::coco ? coco_nms : DetectSettings().nms; }

Metric read_metric(Section& flags) {
    return flags.choice("metric", Metric::voc,
                        {{"voc", Metric::voc}, {"coco", Metric::coco}, {"kitti", Metric::kitti}});
}

EvalSettings read_eval_settings(Section& flags, const DetectSettings& detect) {
    const ScoreRules rules{flags.number("iou_thresh", {.fallback = ScoreRules().iou_threshold, .min = 0, .max = 1}),
                           flags.integer("points", {.fallback = 0, .min = 0, .max = 100'000}), detect.threshold};
    if (rules.points == 1) flags.reject("points", "give 0 for the whole area, 11 for VOC 2007 or 101 as COCO does");
    EvalSettings settings{rules, detect.nms, detect.letterbox, detect.blank};
    if (flags.has("iou_thresh")) settings.kitti_overlap = rules.iou_threshold;
    return settings;
}

Evaluation run_evaluation(Detector& detector, const ValidationSet& set, const EvalSettings& settings) {
    Evaluation evaluation{set.names, settings.rules};
    std::vector<ImageResult>& results = evaluation.images;
    std::vector<Conditions> conditions;
    evaluation.detector_seconds =
        detect_each(detector, set.data, settings.for_detector(), [&](ImageResult result, const Frame& frame) {
            conditions.push_back(observe(frame, result, settings.rules));
            results.push_back(std::move(result));
        });

    const int classes = static_cast<int>(set.names.size());
    evaluation.scores = score(results, classes, settings.rules);
    evaluation.by_distance = by_distance(conditions);
    evaluation.by_brightness = by_brightness(conditions, results, classes, settings.rules);
    if (set.metric == Metric::coco) evaluation.coco = score_coco(coco_images(results, set), classes);
    if (set.metric == Metric::kitti)
        evaluation.kitti = score_kitti(kitti_images(results, set), set.names, settings.kitti_overlap);
    return evaluation;
}

}  // namespace dusknet
