#include "cli/detector_job.h"
#include "core/error.h"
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

int run(Arguments& arguments) {
    DetectorJob job(arguments, FrameReader::Distances::unwanted);
    EvalSettings settings = read_settings(arguments.flags);
    const auto json = open_out_flag(arguments);
    const DataSet set = open_data_set(job.data, Split::valid, job.reader, job.names, Check::labels);
    if (job.data.difficult)
        settings.difficult = open_data_set(job.data, Split::difficult, job.reader, job.names, Check::labels).samples;

    Detector detector = job.make_detector(set.samples.size());
    const Scores scores = evaluate(detector, set, settings);
    fmt::print("{}", printed_scores(scores, settings.rules, job.names));
    if (json) {
        json->write(json_scores(scores, settings.rules, job.names));
        json->commit();
    }
    return 0;
}

const Registration registration([] {
    return Command{"detector map", "DATA CFG WEIGHTS", "Measure mean average precision on the validation list.",
                   std::vector<Flag>{{"iou_thresh", "T", "a hit overlaps its label by more than this (default: 0.5)"},
                                     {"points", "N", "recall points of AP, such as 11 or 101 (default: 0, the area)"},
                                     {"out", "FILE", "save all figures and curves as JSON"}} +
                       detector_flags(),
                   run};
});

}  // namespace
}  // namespace dusknet::cli
