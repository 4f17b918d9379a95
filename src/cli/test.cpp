#include <unistd.h>

#include <utility>

#include "cli/darknet_flags.h"
#include "cli/data_flags.h"
#include "cli/detector_job.h"
#include "core/error.h"
#include "core/parallel.h"
#include "detect/report.h"
#include "detect/saved_labels.h"
#include "detect/standard_input.h"
#include "io/image_file.h"

namespace dusknet::cli {
namespace {

// Darknet prints these between its prompt and each answer, which so starts a line.
std::string head_lines(const Graph& graph) {
    std::string text;
    for (const int node : graph.final_heads()) {
        const int layer = graph.nodes[node].layer;
        text +=
            fmt::format(" Detection layer: {} - type = {} \n", layer, graph.layers[layer].type == "region" ? 27 : 28);
    }
    return text;
}

// Prints each answer, and keeps the JSON and the pictures.
class Reporter {
public:
    Reporter(Arguments& arguments, const DetectorJob& job, bool prompts)
        : names_(job.names),
          after_prompt_(prompts ? head_lines(job.model.graph) : ""),
          saves_labels_(arguments.flags.flag("save_labels")),
          overwrites_labels_(arguments.flags.flag("overwrite_labels")),
          extended_(arguments.flags.flag("ext_output")),
          show_second_(arguments.flags.flag("show_depth")),
          centres_(arguments.flags.flag("centres") || arguments.flags.flag("centers")),
          picture_(output_flag(arguments, "picture").value_or("predictions.jpg")),
          picture_folder_(arguments.flags.text("pictures")),
          json_(open_out_flag(arguments)) {
        if (picture_folder_) prepare_folder(*picture_folder_);
        if (json_) json_->write("[");
    }

    void receive(std::span<Answer> answers) {
        std::vector<std::vector<Object>> objects(answers.size());
        parallel_for(std::ssize(answers), [&](int64_t i) {
            const Answer& answer = answers[i];
            objects[i] = describe_objects(answer.detections, answer.frame, names_);
            if (!picture_folder_ || !answer.entry.problem.empty()) return;
            // Numbered, since images of several folders may share a name.
            const Path name = fmt::format("{:06}_{}.jpg", seen_ + i + 1, answer.entry.files.first.stem().string());
            write_image(*picture_folder_ / name, draw_objects(answer.frame, objects[i], show_second_, centres_));
        });
        for (size_t i = 0; i < answers.size(); ++i) report(answers[i], std::move(objects[i]));
        std::fflush(stdout);
    }

    // Each picture replaces the one before, so only one that could be looked at is drawn. A program that waits for
    // the prompt finds it on disk.
    void catch_up() {
        if (const auto last = std::exchange(undrawn_, {}))
            attempt([&] { write_image(picture_, draw_objects(last->first, last->second, show_second_, centres_)); });
        prompt();
        std::fflush(stdout);
    }

    // Whether all went well.
    bool finish() {
        if (seen_ == 0 && ::isatty(STDIN_FILENO) == 0)
            fail("no image was given; name one after the weights, or send a list to standard input");
        if (json_ && answered_ > 0) {
            json_->write("\n]");
            json_->commit();
        }
        if (seen_ > 1 && answered_ < seen_)
            complain(fmt::format("{} of {} samples were skipped", seen_ - answered_, seen_));
        return !failed_;
    }

private:
    void report(Answer& answer, std::vector<Object> objects) {
        ++seen_;
        prompt();
        prompted_ = false;
        fmt::print("{}", after_prompt_);
        if (!answer.entry.problem.empty()) return complain(answer.entry.problem);
        fmt::print("{}: Predicted in {:f} milli-seconds.\n", answer.entry.name, answer.milliseconds);
        for (const Object& object : objects) fmt::print("{}\n", printed_line(object, answer.frame.size(), extended_));
        if (json_) json_->write((answered_ > 0 ? ", \n" : "\n") + json_record(seen_, answer.entry.name, objects));
        if (saves_labels_)
            attempt([&] { save_labels(answer.entry.files.first, answer.detections, overwrites_labels_); });
        ++answered_;
        undrawn_.emplace(std::move(answer.frame), std::move(objects));
    }

    // Scripts split Darknet's output at it, so it is printed for a file or a pipe too.
    void prompt() {
        if (!after_prompt_.empty() && !std::exchange(prompted_, true)) fmt::print("Enter Image Path: ");
    }

    void attempt(const std::function<void()>& step) {
        try {
            step();
        } catch (const Error& error) {
            complain(error.what());
        }
    }

    void complain(std::string_view problem) {
        std::fflush(stdout);
        fmt::print(stderr, "error: {}\n", problem);
        failed_ = true;
    }

    std::span<const std::string> names_;
    std::string after_prompt_;  // empty unless the samples come from standard input
    bool saves_labels_, overwrites_labels_, extended_, show_second_, centres_;
    Path picture_;
    std::optional<Path> picture_folder_;
    std::unique_ptr<AtomicFile> json_;
    std::optional<std::pair<Frame, std::vector<Object>>> undrawn_;
    int64_t seen_ = 0, answered_ = 0;
    bool prompted_ = false, failed_ = false;
};

Listing listing_of(std::span<const std::string> files, const DetectorJob& job) {
    const bool is_folder = std::filesystem::is_directory(files[0]);
    const std::string extension = lower_case(Path(files[0]).extension().string());
    if (is_folder || (files.size() == 1 && (extension == ".txt" || extension == ".list" || extension == ".json")))
        return read_listing(files[0], job.reader.layout(), files.size() > 1 ? files[1] : "");
    const std::vector<std::string_view> names(files.begin(), files.end());
    return {{ListParser(job.reader.layout(), {Path()}).entry_for(names, "")}};
}

int detect_with(Arguments& arguments, const DetectSettings& usual) {
    DetectorJob job(arguments, FrameReader::Distances::wanted);
    const DetectSettings settings = read_detect_settings(arguments.flags, usual);
    const auto files = std::span(arguments.positional).subspan(3);
    Reporter reporter(arguments, job, files.empty());
    const auto answer = [&](SampleSource& source, size_t samples) {
        Detector detector = job.make_detector(samples);
        run_list(detector, settings, source,
                 {[&](const SampleFiles& files) { return job.reader.read(files); },
                  [&](std::span<Answer> answers) { reporter.receive(answers); }, [&] { reporter.catch_up(); }});
        return reporter.finish();
    };

    if (files.empty()) {
        StandardInput input(job.reader.layout(), job.data.path.parent_path());
        return answer(input, input.waiting(job.backend->traits().preferred_batch)) ? 0 : 1;
    }
    Listing listing = listing_of(files, job);
    const size_t samples = listing.entries.size();
    FixedSamples source(std::move(listing.entries));
    return answer(source, samples) && listing.unpaired_first.empty() ? 0 : 1;
}

int run_test(Arguments& arguments) { return detect_with(arguments, {}); }

int run_detect(Arguments& arguments) {
    arguments.positional.insert(arguments.positional.begin(), "");
    return detect_with(arguments, {.threshold = 0.24F});
}

std::vector<Flag> test_flags() {
    return with_darknet_flags(
        std::vector<Flag>{{"ext_output", "", "print each box in pixels"},
                          {"out", "FILE", "save the detections as JSON"},
                          {"save_labels", "", "save them as each image's label file, unless it has one"},
                          {"overwrite_labels", "", "let -save_labels replace label files"},
                          {"picture", "FILE", "where the last picture goes (default: predictions.jpg)"},
                          {"pictures", "DIR", "also save every image's picture"},
                          {"show_depth", "", "draw the boxes on the depth image too, beside the colour one"},
                          {"centres", "", "draw a dot at each box's centre instead, for crowds"},
                          {"centers", "", "the same"}} +
        detector_flags());
}

const Registration test_registration([] {
    return Command{"detector test", "DATA CFG WEIGHTS [IMAGE [SECOND]]",
                   "Detect in an image or a pair, in folders of them, or in a list (a .txt file, or standard input).",
                   test_flags(), run_test};
});

const Registration detect_registration([] {
    return Command{"detect", "CFG WEIGHTS [IMAGE [SECOND]]",
                   "`detector test` without a .data file: COCO's names for 80 classes, and -thresh 0.24.", test_flags(),
                   run_detect};
});

}  // namespace
}  // namespace dusknet::cli
