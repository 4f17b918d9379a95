// classifier predict and classifier valid.
#include <algorithm>

#include "cli/darknet_flags.h"
#include "cli/data_flags.h"
#include "cli/device.h"
#include "dataset/class_list.h"
#include "detect/standard_input.h"
#include "io/weights.h"
#include "layers/read_model.h"

namespace dusknet::cli {
namespace {

Model read_classifier(const Path& cfg) {
    Model model = read_model(cfg);
    model.require_classifier();
    return model;
}

struct ClassifierJob {
    explicit ClassifierJob(Arguments& arguments)
        : backend(open_device(arguments.flags)),
          data(read_data_file(arguments.positional[0], arguments.flags)),
          model(read_classifier(arguments.positional[1])),
          top(std::min(model.classes, arguments.flags.integer("t", {.fallback = data.top, .min = 1}))),
          reader(model.graph.input_specs(), data.frames, FrameReader::Distances::unwanted, backend.get()),
          weights(read_weights(arguments.positional[2], model.graph)) {}

    // Calls receive(answer) for each sample that could be read, with its `top` classes, the best first.
    // The others are named on standard error, and make the exit status 1.
    int run(SampleSource& source, size_t samples, const std::function<void(const Answer&)>& receive) const {
        Detector network(*backend, model, weights,
                         static_cast<int>(std::clamp<size_t>(samples, 1, backend->traits().preferred_batch)));
        int status = 0;
        const auto sort_out = [&](std::span<Answer> answers) {
            for (Answer& answer : answers) {
                if (!answer.entry.problem.empty()) {
                    fmt::print(stderr, "error: {}\n", answer.entry.problem);
                    status = 1;
                    continue;
                }
                std::ranges::stable_sort(answer.detections, std::greater(), &Detection::score);
                answer.detections.resize(top);
                receive(answer);
            }
            std::fflush(stdout);
        };
        run_list(network, {}, source, {[&](const SampleFiles& files) { return reader.read(files); }, sort_out});
        return status;
    }

    std::unique_ptr<Backend> backend;
    DataFile data;
    Model model;
    int top;
    FrameReader reader;
    Weights weights;
};

int predict(Arguments& arguments) {
    ClassifierJob job(arguments);
    if (!job.data.names) job.data.names = job.data.labels;
    const std::vector<std::string> names = read_class_names(job.data, job.model.classes);
    const auto print = [&](const Answer& answer) {
        fmt::print("{}: Predicted in {:f} milli-seconds.\n", answer.entry.name, answer.milliseconds);
        for (const Detection& it : answer.detections) fmt::print("{}: {:f}\n", names[it.class_id], it.score);
    };
    const std::vector<std::string_view> files(arguments.positional.begin() + 3, arguments.positional.end());
    if (files.empty()) {
        StandardInput input(job.reader.layout(), job.data.path.parent_path());
        return job.run(input, input.waiting(job.backend->traits().preferred_batch), print);
    }
    FixedSamples one({ListParser(job.reader.layout(), {Path()}).entry_for(files, "")});
    return job.run(one, 1, print);
}

int validate(Arguments& arguments) {
    const ClassifierJob job(arguments);
    const DataSet set = open_class_list(job.data, Split::valid, job.reader,
                                        read_class_labels(job.data, job.model.classes), Check::labels);
    std::vector<ListEntry> entries;
    entries.reserve(set.samples.size());
    for (const Sample& sample : set.samples)
        entries.push_back({sample.files, std::to_string(sample.labels[0].class_id)});
    FixedSamples source(std::move(entries));
    int seen = 0;
    double best_right = 0, any_right = 0;
    return job.run(source, set.samples.size(), [&](const Answer& answer) {
        const int truth = std::stoi(answer.entry.name);
        best_right += answer.detections[0].class_id == truth ? 1 : 0;
        any_right += std::ranges::count(answer.detections, truth, &Detection::class_id);
        ++seen;
        fmt::print("{}: top 1: {:f}, top {}: {:f}\n", seen - 1, best_right / seen, job.top, any_right / seen);
    });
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
