#include "eval/evaluate.h"

#include <algorithm>

#include "core/error.h"
#include "dataset/open.h"
#include "detect/run_list.h"

namespace dusknet {

std::vector<ImageResult> detect_for_scoring(Detector& detector, const DataSet& data, const EvalSettings& settings) {
    if (!settings.difficult.empty() && settings.difficult.size() != data.samples.size())
        fail("the difficult= list has {} images and the valid= list {}, but they go together line by line",
             settings.difficult.size(), data.samples.size());
    std::vector<ListEntry> entries;
    entries.reserve(data.samples.size());
    for (const Sample& sample : data.samples) entries.push_back({sample.files});
    FixedSamples source(std::move(entries));

    std::vector<ImageResult> results;
    std::vector<std::string> problems;
    const auto receive = [&](std::span<Answer> answers) {
        for (Answer& answer : answers) {
            if (!answer.entry.problem.empty()) problems.push_back(answer.entry.problem);
            const size_t i = results.size();
            const auto [width, height] = answer.frame.size();
            results.push_back({std::move(answer.detections), data.samples[i].labels, {}, width, height});
            if (!settings.difficult.empty()) results[i].difficult = settings.difficult[i].labels;
        }
    };
    run_list(detector, {std::min(lowest_score, settings.rules.threshold), settings.nms, settings.letterbox}, source,
             {data.read, receive});
    reject_problems("the validation list", problems);
    return results;
}

Scores evaluate(Detector& detector, const DataSet& data, const EvalSettings& settings) {
    return score(detect_for_scoring(detector, data, settings), detector.model().classes, settings.rules);
}

}  // namespace dusknet
