#include "eval/evaluate.h"

#include <algorithm>
#include <chrono>

#include "dataset/labels.h"
#include "dataset/open.h"
#include "detect/run_list.h"

namespace dusknet {

DetectSettings EvalSettings::for_detector() const {
    return {.threshold = std::min(lowest_score, rules.threshold), .nms = nms, .letterbox = letterbox, .blank = blank};
}

double detect_each(Detector& detector, const DataSet& data, const DetectSettings& settings,
                   const std::function<void(ImageResult, const Frame&)>& receive) {
    std::vector<ListEntry> entries;
    entries.reserve(data.samples.size());
    for (const Sample& sample : data.samples) entries.push_back({sample.files});
    FixedSamples source(std::move(entries));

    std::vector<std::string> problems;
    using Clock = std::chrono::steady_clock;
    Clock::duration in_receiver{};
    auto next = data.samples.begin();
    const auto pass_on = [&](std::span<Answer> answers) {
        const auto start = Clock::now();
        for (Answer& answer : answers) {
            const Sample& sample = *next++;
            const Frame::Size size = answer.frame.size();
            if (!answer.entry.problem.empty())
                problems.push_back(answer.entry.problem);
            else if (const auto problem = size_problem(sample.files.first, sample.size.value_or(size), size))
                problems.push_back(*problem);
            else
                receive({std::move(answer.detections), sample.labels, sample.difficult, size.width, size.height,
                         sample.crowds},
                        answer.frame);
        }
        in_receiver += Clock::now() - start;
    };
    const auto start = Clock::now();
    run_list(detector, settings, source, {data.read, pass_on});
    reject_problems("the validation list", problems);
    return std::chrono::duration<double>(Clock::now() - start - in_receiver).count();
}

Scores evaluate(Detector& detector, const DataSet& data, const EvalSettings& settings) {
    std::vector<ImageResult> results;
    detect_each(detector, data, settings.for_detector(),
                [&](ImageResult result, const Frame& /*frame*/) { results.push_back(std::move(result)); });
    return score(results, detector.model().classes, settings.rules);
}

}  // namespace dusknet
