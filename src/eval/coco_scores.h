// COCO's detection metric for boxes, as pycocotools computes it. docs/evaluation.md states the rules.
#pragma once
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "dataset/labels.h"

namespace dusknet {

constexpr float coco_nms = 0.6F;  // Darknet's, when it writes results for COCO

struct CocoImage {
    struct Truth {
        int class_id;
        PixelBox box;
        double area;  // which decides whether it is small, medium or large
        Standing standing = Standing::ordinary;
    };
    struct Found {
        int class_id;
        float score;
        PixelBox box;
    };
    std::vector<Truth> truths;
    std::vector<Found> detections;
};

enum class CocoSize : uint8_t { all, small, medium, large };

struct CocoFigure {
    std::string_view key;
    bool is_recall;
    double overlap;  // 0 stands for the mean over 0.50, 0.55, ..., 0.95
    CocoSize size;
    int most_detections;  // of a class in an image
};

// In the order of pycocotools' summary.
constexpr CocoFigure coco_figures[] = {{"ap", false, 0, CocoSize::all, 100},
                                       {"ap50", false, 0.5, CocoSize::all, 100},
                                       {"ap75", false, 0.75, CocoSize::all, 100},
                                       {"ap_small", false, 0, CocoSize::small, 100},
                                       {"ap_medium", false, 0, CocoSize::medium, 100},
                                       {"ap_large", false, 0, CocoSize::large, 100},
                                       {"ar1", true, 0, CocoSize::all, 1},
                                       {"ar10", true, 0, CocoSize::all, 10},
                                       {"ar100", true, 0, CocoSize::all, 100},
                                       {"ar_small", true, 0, CocoSize::small, 100},
                                       {"ar_medium", true, 0, CocoSize::medium, 100},
                                       {"ar_large", true, 0, CocoSize::large, 100}};

struct CocoScores {
    using Figures = std::array<double, std::size(coco_figures)>;  // -1 where there is no label to find
    Figures mean;                                                 // of the classes that have each
    std::vector<Figures> classes;
};

// Equal scores rank in the order of the images.
CocoScores score_coco(std::span<const CocoImage> images, int classes);

}  // namespace dusknet
