#include <chrono>

#include "cli/darknet_flags.h"
#include "cli/data_flags.h"
#include "cli/detector_job.h"
#include "eval/curves.h"
#include "eval/report.h"
#include "eval/worst_frames.h"
#include "io/image_file.h"
#include "io/image_probe.h"

namespace dusknet::cli {
namespace {

void print_worst(std::span<const WorstFrame> frames) {
    fmt::print("\n{}", frames.empty() ? " No frame has a miss or a false box.\n" : "");
    for (const auto& [picture, image, misses, false_boxes] : frames)
        fmt::print(" {}: {} missed and {} false in {}\n", picture.string(), misses, false_boxes, image.string());
}

int run(Arguments& arguments) {
    using Distances = FrameReader::Distances;
    Section& flags = arguments.flags;
    DetectorJob job(arguments, flags.flag("distances") ? Distances::wanted : Distances::unwanted);
    const Metric metric = read_metric(flags);
    const EvalSettings settings = read_eval_settings(flags, read_detect_settings(flags, {.nms = usual_nms(metric)}));
    const auto json = open_out_flag(arguments);
    const auto chart = output_flag(arguments, "chart");
    const auto worst = flags.text("worst");
    const int worst_count = flags.integer("worst_count", {.fallback = 20, .min = 1});
    if (!worst && flags.has("worst_count")) flags.reject("worst_count", "needs -worst DIR, for the pictures");
    const auto start = std::chrono::steady_clock::now();
    const ValidationSet set = open_validation_set(job.data, job.reader, job.names, metric);
    if (worst) prepare_folder(*worst);
    if (chart) check_picture_path(*chart);

    Detector detector = job.make_detector(set.data.samples.size());
    const Evaluation evaluation = run_evaluation(detector, set, settings);
    fmt::print("{}", printed(evaluation));
    const std::string figures = json || chart ? json_of(evaluation) : "";
    if (json) {
        json->write(figures);
        json->commit();
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::fflush(stdout);
    fmt::print(stderr, "{:.2f} s to read the images and detect, and {:.2f} s for the rest\n",
               evaluation.detector_seconds, taken.count() - evaluation.detector_seconds);
    if (chart) {
        Curves curves = read_curves(figures, "the figures");
        curves.label = Path(arguments.positional[2]).stem().string();
        write_image(*chart, draw_curves({&curves, 1}));
    }
    if (worst) print_worst(save_worst_frames(evaluation, set.data, *worst, worst_count));
    return 0;
}

const Registration registration([] {
    return Command{
        "detector map", "DATA CFG WEIGHTS", "Measure mean average precision on the validation list.",
        with_darknet_flags(
            std::vector<Flag>{{"iou_thresh", "T", "a hit overlaps its label by more than this (default: 0.5)"},
                              {"points", "N", "recall points of AP, such as 11 or 101 (default: 0, the area)"},
                              {"metric", "voc|coco|kitti", "coco and kitti add their tables to the usual figures"},
                              {"distances", "", "give results by distance even if the network reads no depth"},
                              {"out", "FILE", "save all figures and curves as JSON, which `detector plot` compares"},
                              {"chart", "FILE", "draw the precision-recall and miss rate curves, as .png or .jpg"},
                              {"worst", "DIR", "save pictures of the frames with the most misses and false boxes"},
                              {"worst_count", "N", "how many of them (default: 20)"}} +
            detector_flags()),
        run};
});

}  // namespace
}  // namespace dusknet::cli
