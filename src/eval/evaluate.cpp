#include "eval/evaluate.h"

#include <algorithm>

#include "core/error.h"
#include "dataset/labels.h"
#include "dataset/open.h"
#include "detect/run_list.h"

namespace dusknet {

void detect_each(Detector& detector, const DataSet& data, const DetectSettings& settings,
                 const std::function<void(ImageResult)>& receive) {
    std::vector<ListEntry> entries;
    entries.reserve(data.samples.size());
    for (const Sample& sample : data.samples) entries.push_back({sample.files});
    FixedSamples source(std::move(entries));

    std::vector<std::string> problems;
    auto next = data.samples.begin();
    const auto pass_on = [&](std::span<Answer> answers) {
        for (Answer& answer : answers) {
            const Sample& sample = *next++;
            const Frame::Size size = answer.frame.size();
            if (!answer.entry.problem.empty())
                problems.push_back(answer.entry.problem);
            else if (const auto problem = size_problem(sample.files.first, sample.size.value_or(size), size))
                problems.push_back(*problem);
            else
                receive({std::move(answer.detections), sample.labels, sample.difficult, size.width, size.height,
                         sample.crowds});
        }
    };
    run_list(detector, settings, source, {data.read, pass_on});
    reject_problems("the validation list", problems);
}

std::vector<ImageResult> detect_for_scoring(Detector& detector, const DataSet& data, const EvalSettings& settings) {
    if (!settings.difficult.empty() && settings.difficult.size() != data.samples.size())
        fail("the difficult= list has {} images and the valid= list {}, but they go together line by line",
             settings.difficult.size(), data.samples.size());
    std::vector<ImageResult> results;
    detect_each(detector, data, {std::min(lowest_score, settings.rules.threshold), settings.nms, settings.letterbox},
                [&](ImageResult result) { results.push_back(std::move(result)); });
    for (size_t i = 0; i < settings.difficult.size(); ++i)
        std::ranges::copy(settings.difficult[i].labels, std::back_inserter(results[i].difficult));
    return results;
}

Scores evaluate(Detector& detector, const DataSet& data, const EvalSettings& settings) {
    return score(detect_for_scoring(detector, data, settings), detector.model().classes, settings.rules);
}

}  // namespace dusknet
