#include "cli/darknet_flags.h"
#include "cli/detector_job.h"
#include "core/error.h"
#include "dataset/open.h"
#include "detect/run_list.h"
#include "eval/coco_scores.h"
#include "eval/result_files.h"
#include "eval/scores.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    DetectorJob job(arguments, FrameReader::Distances::unwanted);
    Listing listing = read_listing(list_of(job.data, Split::valid), job.reader.layout());
    const ResultFormat format = result_format(job.data, listing);
    // Darknet's `valid` suppresses less than its `map`. KITTI's files are to give what `map -metric kitti` does.
    const DetectSettings settings = read_detect_settings(
        arguments.flags, {lowest_score, format == ResultFormat::kitti ? DetectSettings().nms : coco_nms});
    ResultFiles files(format, job.data.results, job.names, listing, arguments.flags.text("out"));

    const size_t count = listing.entries.size();
    Detector detector = job.make_detector(count);
    FixedSamples source(std::move(listing.entries));
    std::vector<std::string> problems;
    const auto receive = [&](std::span<Answer> answers) {
        for (const Answer& answer : answers) {
            if (answer.entry.problem.empty())
                files.add(answer.entry.files.first, answer.frame.size(), answer.detections);
            else
                problems.push_back(answer.entry.problem);
        }
    };
    run_list(detector, settings, source, {[&](const SampleFiles& sample) { return job.reader.read(sample); }, receive});
    if (problems.size() < count) {
        files.finish();
        fmt::print("Wrote the results of {} images to {}\n", count - problems.size(), job.data.results.string());
    }
    reject_problems("the validation list", problems);
    return 0;
}

const Registration registration([] {
    return Command{
        "detector valid", "DATA CFG WEIGHTS",
        "Write the validation list's detections as VOC, COCO or KITTI result files.",
        with_darknet_flags(
            std::vector<Flag>{{"out", "NAME", "replaces comp4_det_test_ or coco_results in the files' names"}} +
            detector_flags()),
        run};
});

}  // namespace
}  // namespace dusknet::cli
