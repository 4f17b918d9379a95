// Everything that a cfg says.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "graph/augmentation.h"
#include "graph/graph.h"
#include "graph/schedule.h"
#include "math/optimiser.h"

namespace dusknet {

// stopbackward=N above 1: the layers up to this one start to learn at iteration N.
struct Pause {
    int last_layer, until;
};

struct Training {
    int batch = 1, subdivisions = 1;  // batch is a multiple of subdivisions
    Schedule schedule;
    Optimiser optimiser;
    float ema_alpha = 0;
    Augmentation augmentation;
    float size_range = 1;  // random=: the input's sides vary by up to this factor either way
    std::vector<Pause> pauses;
    float label_smoothing = 0;
};

struct Model {
    std::string origin, text;  // the cfg's name and contents
    Graph graph;
    int width = 0, height = 0;
    int classes = 0;  // 0 without a detection layer or a [softmax]
    bool letterbox = false;
    float nms_exponent = 0;                                        // Suppression::distance_exponent
    int most_candidates = INT32_MAX, most_detections = INT32_MAX;  // of a class before NMS, and of an image after it
    float leaky_slope = 0.1F;
    Training training;

    // Faults in the cfg that stop only some uses of it, each with its file and line.
    std::vector<std::string> training_faults, input_faults;

    // Each fails with the reason unless the cfg can do that job on image files.
    void require_detector() const;
    void require_classifier() const;
    void require_trainable() const;  // follows either

    // A classifier's probability for each class, from one image's part of Plan::outputs[0].
    std::vector<float> probabilities(std::span<const float> logits) const;
};

}  // namespace dusknet
