// Detections against labels, by the rules of Darknet's `detector map`. docs/evaluation.md states them.
#pragma once
#include <functional>
#include <span>
#include <vector>

#include "math/box.h"

namespace dusknet {

constexpr float lowest_score = 0.005F;  // Darknet's, for AP and for result files

struct ScoreRules {
    float iou_threshold = 0.5F;  // a hit overlaps by more than this
    int points = 0;              // recall points of AP; 0 takes the whole area
    float threshold = 0.25F;     // for the counts, and what follows from them; AP uses every detection
};

struct ImageResult {
    std::vector<Detection> detections;
    std::vector<Label> labels;
    std::vector<Label> difficult;  // finding one of these is neither a hit nor a false positive
    int width = 0, height = 0;     // of the image
    std::vector<Label> crowds;     // nor is finding anything of their class inside one of these
};

// The counts when every detection down to some score is kept.
struct OperatingPoint {
    float score = 0;
    int hits = 0, false_positives = 0;
    int labels = 0, images = 0;

    int misses() const { return labels - hits; }
    double precision() const { return hits == 0 ? 0 : double(hits) / (hits + false_positives); }
    double recall() const { return hits == 0 ? 0 : double(hits) / labels; }
    double f1() const { return hits == 0 ? 0 : 2.0 * hits / (hits + false_positives + labels); }
    double fppi() const { return double(false_positives) / images; }
    double miss_rate() const { return labels == 0 ? 0 : double(misses()) / labels; }
};

struct Performance {
    OperatingPoint at_threshold;
    OperatingPoint best;     // of the highest F1, with the threshold that gives it as its score
    double average_iou = 0;  // of the hits, over hits and false positives
    double average_precision = 0;
    double log_average_miss_rate = 1;
    std::vector<OperatingPoint> curve;  // by falling score; a run of false positives is given by its last
};

struct Scores {
    double map = 0;  // over all classes; one without labels counts as 0
    Performance overall;
    std::vector<Performance> classes;
};

// Of all the images, or of those whose index `is_chosen` accepts.
Scores score(std::span<const ImageResult> images, int classes, const ScoreRules& rules,
             const std::function<bool(size_t)>& is_chosen = {});

// One image at the threshold.
struct Outcomes {
    std::vector<Detection> hits, false_boxes;
    std::vector<Label> found, missed;  // found[i] is the label of hits[i]
};

Outcomes outcomes_of(const ImageResult& image, const ScoreRules& rules);

}  // namespace dusknet
