// What detection layers share. A prediction is one anchor (SSD's prior) in one cell, and `logits(i)` reads its value i:
// four for the box, objectness (SSD's background), then the classes.
#pragma once
#include "math/box.h"
#include "math/box_loss.h"

namespace dusknet {

enum class Coding : uint8_t { yolo, ssd, region };

struct SsdRules {
    float match_thresh = 0.5F, negative_thresh = 0.5F;
    float negative_ratio = 3, box_weight = 1;
    bool operator==(const SsdRules&) const = default;
};

struct RegionRules {
    bool softmax = false, bias_match = false, rescore = false;
    float object_scale = 1, noobject_scale = 1, class_scale = 1, coord_scale = 1;
    float anchor_weight = 0;  // pulls boxes without a truth to their anchors; see Learning::holds_to_anchors
};

struct DetectionHead {
    static constexpr int max_anchors = 32;
    static constexpr int objectness = 4, first_class = 5;

    Coding coding = Coding::yolo;
    int classes = 1;
    int anchor_count = 0, slot_count = 0;  // `num`, and the length of `mask`
    int mask[max_anchors] = {};
    float anchor_width[max_anchors] = {}, anchor_height[max_anchors] = {};  // fractions of the network's input

    float scale_x_y = 1;
    float ignore_thresh = 0.5F, truth_thresh = 1, iou_thresh = 1;
    BoxLoss box_loss = BoxLoss::mse;
    float box_weight = 0.75F, max_delta = INFINITY, objectness_weight = 1, label_smoothing = 0;
    bool new_coords = false;  // the values have been through the logistic already
    bool objectness_smooth = false;
    float class_weight = 1;  // of a true class, and only together with weights for each class
    float loss_weight = 1;

    float step_x = 0, step_y = 0;  // between SSD's cells, as fractions of the input
    bool clips_priors = false;
    SsdRules ssd;
    RegionRules region;

    DUSK_HD int values_per_slot() const { return first_class + classes; }
};

struct Prediction {
    int column, row, columns, rows;
    int slot;  // index into the mask
};

// One image's labels: class, x, y, width, height each. A negative class ends the list early.
struct Truths {
    static constexpr int values = 5;
    const float* data;
    int capacity;

    DUSK_HD bool has(int i) const { return i < capacity && data[i * values] >= 0; }
    DUSK_HD Label operator[](int i) const {
        const float* row = data + i * values;
        return {static_cast<int>(row[0]), {row[1], row[2], row[3], row[4]}};
    }
};

}  // namespace dusknet
