#pragma once
#include "dataset/data_set.h"
#include "detect/detector.h"
#include "eval/scores.h"

namespace dusknet {

struct EvalSettings {
    ScoreRules rules;
    float nms = DetectSettings().nms;
    bool letterbox = false;
    Blank blank = Blank::none;
    std::optional<double> kitti_overlap;  // instead of that benchmark's own

    // What keeps every score that AP uses.
    DetectSettings for_detector() const;
};

// Runs the detector over the whole set, in order. Samples that cannot be read make one Error, at the end.
// Returns the seconds that went to reading the frames and to the detector.
double detect_each(Detector& detector, const DataSet& data, const DetectSettings& settings,
                   const std::function<void(ImageResult, const Frame&)>& receive);

// The same, scored by Darknet's rules. eval/evaluation.h has the other metrics.
Scores evaluate(Detector& detector, const DataSet& data, const EvalSettings& settings = {});

}  // namespace dusknet
