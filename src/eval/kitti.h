// KITTI's 2D object benchmark. docs/kitti.md states the rules.
#pragma once
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dataset/labels.h"

namespace dusknet {

struct KittiDetection {
    std::string type;  // in lower case
    float score;
    PixelBox box;
};

struct KittiImage {
    std::vector<KittiObject> objects;
    std::vector<KittiDetection> detections;
};

constexpr std::string_view kitti_levels[] = {"easy", "moderate", "hard"};

struct KittiScore {
    std::string name;  // as in the names file
    double iou_threshold;
    struct Level {
        int labels = 0;  // that count at this level
        double ap11 = 0, ap40 = 0;
    };
    std::array<Level, std::size(kitti_levels)> levels;
};

// Car, Pedestrian or Cyclist, in any case.
bool is_kitti_class(const std::string& name);

// One score for each name that is a class of the benchmark. The overlap is the benchmark's own unless it is given.
std::vector<KittiScore> score_kitti(std::span<const KittiImage> images, std::span<const std::string> names,
                                    std::optional<double> iou_threshold = {});

}  // namespace dusknet
