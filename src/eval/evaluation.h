// All that `detector map` measures. eval/report.h prints it, and gives its JSON.
#pragma once
#include "cfg/section.h"
#include "eval/conditions.h"
#include "eval/evaluate.h"
#include "eval/validation_set.h"

namespace dusknet {

struct Evaluation {
    std::vector<std::string> names;
    ScoreRules rules;
    Scores scores;  // by Darknet's rules, whatever the metric
    std::optional<CocoScores> coco;
    std::vector<KittiScore> kitti;
    std::vector<Band> by_distance, by_brightness;
    std::vector<ImageResult> images;  // one for each sample
    double detector_seconds = 0;      // with the reading of the frames

    // COCO's if that is the metric, and otherwise Darknet's.
    double map() const { return coco ? coco->mean[0] : scores.map; }
    double average_precision(size_t id) const {
        return coco ? coco->classes[id][0] : scores.classes[id].average_precision;
    }
};

// The suppression under which a metric gives the figures of the files that `detector valid` writes for it.
float usual_nms(Metric metric);

// From `map`'s flags: metric; and iou_thresh and points.
Metric read_metric(Section& flags);
EvalSettings read_eval_settings(Section& flags, const DetectSettings& detect);

Evaluation run_evaluation(Detector& detector, const ValidationSet& set, const EvalSettings& settings);

}  // namespace dusknet
