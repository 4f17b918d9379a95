#pragma once
#include "dataset/data_set.h"
#include "detect/detector.h"
#include "eval/scores.h"

namespace dusknet {

constexpr float lowest_score = 0.005F;  // Darknet's, for AP and for result files

struct EvalSettings {
    ScoreRules rules;
    float nms = DetectSettings().nms;
    bool letterbox = false;
    std::vector<Sample> difficult;  // empty, or one for each sample
};

// Runs the detector over the whole set, in order. Samples that cannot be read make one Error, at the end.
void detect_each(Detector& detector, const DataSet& data, const DetectSettings& settings,
                 const std::function<void(ImageResult)>& receive);

// The same, for every score that AP uses.
std::vector<ImageResult> detect_for_scoring(Detector& detector, const DataSet& data, const EvalSettings& settings);

// The same, scored.
Scores evaluate(Detector& detector, const DataSet& data, const EvalSettings& settings = {});

}  // namespace dusknet
