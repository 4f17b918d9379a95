#include <algorithm>

#include "cli/darknet_flags.h"
#include "cli/detector_job.h"
#include "core/error.h"
#include "core/text.h"
#include "dataset/open.h"
#include "eval/evaluate.h"
#include "eval/report.h"

namespace dusknet::cli {
namespace {

EvalSettings read_settings(Section& flags) {
    const DetectSettings detect = read_detect_settings(flags);
    const ScoreRules rules{flags.number("iou_thresh", {.fallback = ScoreRules().iou_threshold, .min = 0, .max = 1}),
                           flags.integer("points", {.fallback = 0, .min = 0, .max = 100'000}), detect.threshold};
    if (rules.points == 1) flags.reject("points", "give 0 for the whole area, 11 for VOC 2007 or 101 as COCO does");
    return {rules, detect.nms, detect.letterbox};
}

// Labels alone. They are read before the detector runs, so that a fault in them costs no time.
std::vector<KittiImage> read_kitti_images(const DataSet& set, std::span<const std::string> names) {
    if (std::ranges::none_of(names, is_kitti_class))
        fail("-metric kitti needs a class named Car, Pedestrian or Cyclist");
    std::vector<KittiImage> images(set.samples.size());
    for (size_t i = 0; i < images.size(); ++i)
        if (const auto path = find_label_file(set.samples[i].files.first))
            images[i].objects = read_kitti_objects(*path);
    return images;
}

void add_detections(KittiImage& image, const ImageResult& result, std::span<const std::string> names) {
    for (const auto& [class_id, score, box] : result.detections)
        image.detections.push_back({lower_case(names[class_id]), score, in_pixels(box, result.width, result.height)});
}

int run(Arguments& arguments) {
    DetectorJob job(arguments, FrameReader::Distances::unwanted);
    EvalSettings settings = read_settings(arguments.flags);
    const auto json = open_out_flag(arguments);
    const DataSet set = open_data_set(job.data, Split::valid, job.reader, job.names, Check::labels);
    if (job.data.difficult)
        settings.difficult = open_data_set(job.data, Split::difficult, job.reader, job.names, Check::labels).samples;

    const bool by_kitti_rules = arguments.flags.choice("metric", false, {{"voc", false}, {"kitti", true}});
    std::vector<KittiImage> kitti_images;
    if (by_kitti_rules) kitti_images = read_kitti_images(set, job.names);

    Detector detector = job.make_detector(set.samples.size());
    const std::vector<ImageResult> results = detect_for_scoring(detector, set, settings);
    const Scores scores = score(results, job.model.classes, settings.rules);
    std::vector<KittiScore> kitti;
    if (by_kitti_rules) {
        for (size_t i = 0; i < results.size(); ++i) add_detections(kitti_images[i], results[i], job.names);
        const bool overlap_is_given = arguments.flags.has("iou_thresh");
        kitti = score_kitti(kitti_images, job.names,
                            overlap_is_given ? std::optional<double>(settings.rules.iou_threshold) : std::nullopt);
    }
    fmt::print("{}{}", printed_scores(scores, settings.rules, job.names), printed_scores(kitti));
    if (json) {
        json->write(json_scores(scores, settings.rules, job.names, kitti));
        json->commit();
    }
    return 0;
}

const Registration registration([] {
    return Command{
        "detector map", "DATA CFG WEIGHTS", "Measure mean average precision on the validation list.",
        with_darknet_flags(
            std::vector<Flag>{{"iou_thresh", "T", "a hit overlaps its label by more than this (default: 0.5)"},
                              {"points", "N", "recall points of AP, such as 11 or 101 (default: 0, the area)"},
                              {"metric", "voc|kitti", "kitti adds that benchmark's table to the usual figures"},
                              {"out", "FILE", "save all figures and curves as JSON"}} +
            detector_flags()),
        run};
});

}  // namespace
}  // namespace dusknet::cli
