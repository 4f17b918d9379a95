// classifier predict and classifier valid.
#include <algorithm>

#include "cli/darknet_flags.h"
#include "cli/data_flags.h"
#include "cli/detector_job.h"
#include "cli/device.h"
#include "dataset/class_list.h"
#include "detect/standard_input.h"
#include "eval/evaluate.h"

namespace dusknet::cli {
namespace {

int read_top(Section& flags, const DetectorJob& job) {
    return std::min(job.model.classes, flags.integer("t", {.fallback = job.data.top, .min = 1}));
}

std::vector<Detection> best_classes(std::vector<Detection> classes, int top) {
    std::ranges::stable_sort(classes, std::greater(), &Detection::score);
    classes.resize(top);
    return classes;
}

int predict(Arguments& arguments) {
    DetectorJob job(arguments, FrameReader::Distances::unwanted, &Model::require_classifier);
    const int top = read_top(arguments.flags, job);
    if (!job.data.names) job.data.names = job.data.labels;
    const std::vector<std::string> names = read_class_names(job.data, job.model.classes);

    int status = 0;
    const auto print = [&](std::span<Answer> answers) {
        for (const Answer& answer : answers) {
            if (!answer.entry.problem.empty()) {
                fmt::print(stderr, "error: {}\n", answer.entry.problem);
                status = 1;
                continue;
            }
            fmt::print("{}: Predicted in {:f} milli-seconds.\n", answer.entry.name, answer.milliseconds);
            for (const Detection& it : best_classes(answer.detections, top))
                fmt::print("{}: {:f}\n", names[it.class_id], it.score);
        }
        std::fflush(stdout);
    };
    const auto run = [&](SampleSource& source, size_t samples) {
        Detector network = job.make_detector(samples);
        run_list(network, {}, source, {[&](const SampleFiles& files) { return job.reader.read(files); }, print});
        return status;
    };
    const std::vector<std::string_view> files(arguments.positional.begin() + 3, arguments.positional.end());
    if (files.empty()) {
        StandardInput input(job.reader.layout(), job.data.path.parent_path());
        return run(input, input.waiting(job.backend->traits().preferred_batch));
    }
    FixedSamples one({ListParser(job.reader.layout(), {Path()}).entry_for(files, "")});
    return run(one, 1);
}

int validate(Arguments& arguments) {
    DetectorJob job(arguments, FrameReader::Distances::unwanted, &Model::require_classifier);
    const int top = read_top(arguments.flags, job);
    const std::vector<std::string> labels = read_class_labels(job.data, job.model.classes);
    const DataSet set = open_class_list(job.data, Split::valid, job.reader, labels, Check::labels);
    Detector network = job.make_detector(set.samples.size());
    int seen = 0;
    double best_right = 0, any_right = 0;
    detect_each(network, set, {}, [&](ImageResult result, const Frame& /*frame*/) {
        const std::vector<Detection> best = best_classes(std::move(result.detections), top);
        const int truth = result.labels[0].class_id;
        best_right += best[0].class_id == truth ? 1 : 0;
        any_right += std::ranges::count(best, truth, &Detection::class_id);
        ++seen;
        fmt::print("{}: top 1: {:f}, top {}: {:f}\n", seen - 1, best_right / seen, top, any_right / seen);
        std::fflush(stdout);
    });
    return 0;
}

std::vector<Flag> classifier_flags() {
    return with_darknet_flags(
        std::vector<Flag>{{"t", "K", "how many of the best classes count (default: the .data file's top)"}} +
        data_flags() + device_flags());
}

const Registration predict_registration([] {
    return Command{"classifier predict", "DATA CFG WEIGHTS [IMAGE [SECOND]]",
                   "Prints the likeliest classes of an image, or of each on standard input.", classifier_flags(),
                   predict};
});

const Registration valid_registration([] {
    return Command{"classifier valid", "DATA CFG WEIGHTS", "Measures top-1 and top-k accuracy on the validation list.",
                   classifier_flags(), validate};
});

}  // namespace
}  // namespace dusknet::cli
