// The `valid` list with all that a metric needs of its labels. They are read first, so that a fault costs no time.
#pragma once
#include "dataset/open.h"
#include "eval/coco_scores.h"
#include "eval/kitti.h"

namespace dusknet {

enum class Metric : uint8_t { voc, coco, kitti };

struct ValidationSet {
    DataSet data;  // its samples hold the boxes of the difficult= list too
    std::vector<std::string> names;
    Metric metric = Metric::voc;

    // One for each sample if the metric uses it, and for COCO's only if the list is its JSON.
    std::vector<std::vector<KittiObject>> kitti_objects;
    std::vector<std::vector<CocoImage::Truth>> coco_truths;
    std::vector<std::string> coco_ids;
};

ValidationSet open_validation_set(const DataFile& data, const FrameReader& reader, std::span<const std::string> names,
                                  Metric metric = Metric::voc, Check check = Check::labels);

}  // namespace dusknet
