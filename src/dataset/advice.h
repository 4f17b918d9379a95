// What is legal in a data set, but would make a model learn or measure badly.
#pragma once
#include <string>

#include "dataset/anchors.h"
#include "dataset/data_set.h"
#include "graph/model.h"

namespace dusknet {

// A sample's size is needed only with `letterbox`.
std::vector<Extent> box_extents(const DataSet& set, Frame::Size input, bool letterbox = false);
std::vector<size_t> boxes_per_class(const DataSet& set, size_t classes);

// YOLO's anchors or SSD's priors, and how many of the boxes each suits best.
struct AnchorUse {
    std::vector<Extent> anchors;
    std::vector<size_t> boxes;
    std::vector<bool> is_trained;  // false for an anchor that is in no mask
    size_t misfits = 0;            // boxes that no anchor overlaps by poor_overlap
};
constexpr float poor_overlap = 0.25F;
AnchorUse anchor_use(const Model& model, std::span<const Extent> boxes);

// Classes with no box, boxes given twice, and boxes that the anchors do not suit.
std::vector<std::string> training_advice(const Model& model, const DataSet& train, std::span<const std::string> names);

// Validation images that are trained on.
std::vector<std::string> validation_advice(const DataSet& train, const DataSet& valid);

}  // namespace dusknet
