#include <algorithm>

#include "cli/darknet_flags.h"
#include "cli/detector_job.h"
#include "dataset/open.h"
#include "eval/evaluate.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    DetectorJob job(arguments, FrameReader::Distances::unwanted);
    DetectSettings settings = read_detect_settings(arguments.flags, {.threshold = 0.001F, .nms = 0.4F});
    settings.proposals = true;
    const float least_overlap = arguments.flags.number("iou_thresh", {.fallback = 0.5F, .min = 0, .max = 1});
    const DataSet set = open_data_set(job.data, Split::valid, job.reader, job.names, Check::labels);
    Detector detector = job.make_detector(set.samples.size());

    size_t images = 0, proposals = 0, labels = 0, found = 0;
    double overlaps = 0;
    detect_each(detector, set, settings, [&](const ImageResult& image, const Frame& /*frame*/) {
        for (const Label& label : image.labels) {
            float best = 0;
            for (const Detection& proposal : image.detections) best = std::max(best, iou(proposal.box, label.box));
            overlaps += best;
            found += best > least_overlap ? 1 : 0;
        }
        labels += image.labels.size();
        proposals += image.detections.size();
        const double percent_each = 100.0 / std::max<size_t>(labels, 1);
        fmt::print(stderr, "{:5} {:5} {:5}\tRPs/Img: {:.2f}\tIOU: {:.2f}%\tRecall:{:.2f}%\n", images, found, labels,
                   double(proposals) / (images + 1), overlaps * percent_each, found * percent_each);
        ++images;
    });
    return 0;
}

const Registration registration([] {
    return Command{
        "detector recall", "DATA CFG WEIGHTS",
        "Count the validation boxes that some prediction covers, whatever its class.",
        with_darknet_flags(std::vector<Flag>{{"iou_thresh", "T", "a box is covered by more than this (default: 0.5)"}} +
                           detector_flags()),
        run};
});

}  // namespace
}  // namespace dusknet::cli
