#include <algorithm>

#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/error.h"
#include "dataset/advice.h"
#include "dataset/survey.h"
#include "layers/read_model.h"

namespace dusknet::cli {
namespace {

using Lines = std::vector<std::string>;

void append(Lines& lines, const Lines& more) { lines.insert(lines.end(), more.begin(), more.end()); }

void print_depth(const Survey& survey) {
    const auto& shares = survey.missing_depth;
    if (shares.empty()) return;
    double sum = 0;
    for (const auto& [image, share] : shares) sum += share;
    const auto worst = std::ranges::max_element(shares, {}, [](const auto& it) { return it.second; });
    fmt::print("  missing depth: {:.1f}% of pixels; at most {:.1f}%, for {}\n", 100 * sum / shares.size(),
               100 * worst->second, worst->first.string());
}

void print_classes(std::span<const std::string> names, const DataSet& train, const DataSet& valid) {
    const auto in_train = boxes_per_class(train, names.size()), in_valid = boxes_per_class(valid, names.size());
    fmt::print("\nBoxes of each class\n  {:>5} {:>8} {:>8}\n", "class", "train", "valid");
    for (size_t id = 0; id < names.size(); ++id)
        fmt::print("  {:5} {:8} {:8}  {}\n", id, in_train[id], in_valid[id], names[id]);
}

void print_sizes(const Model& model, const DataSet& set) {
    std::vector<Extent> boxes = box_extents(set, {model.width, model.height}, model.letterbox);
    if (boxes.empty()) return;
    fmt::print("\nBox sizes, in pixels of the {}x{} input\n  {:6} {:>7} {:>7} {:>7} {:>7} {:>7}\n", model.width,
               model.height, "", "least", "5%", "median", "95%", "most");
    for (const auto& [title, side] : {std::pair("width", &Extent::width), std::pair("height", &Extent::height)}) {
        std::ranges::sort(boxes, {}, side);
        fmt::print("  {:6}", title);
        for (const size_t percent : {0, 5, 50, 95, 100})
            fmt::print(" {:7.1f}", boxes[(boxes.size() - 1) * percent / 100].*side);
        fmt::print("\n");
    }
    const AnchorUse use = anchor_use(model, boxes);
    fmt::print("\nAnchors, and the boxes that each suits best\n");
    for (size_t i = 0; i < use.anchors.size(); ++i)
        fmt::print("  {:4.0f},{:4.0f} {:8}\n", use.anchors[i].width, use.anchors[i].height, use.boxes[i]);
    fmt::print("  mean IoU with the best anchor: {:.2f}; {} boxes are under {}\n", mean_overlap(boxes, use.anchors),
               use.misfits, poor_overlap);
}

void print_findings(std::string_view title, const Lines& lines) {
    if (!lines.empty()) fmt::print("\n{}\n", title);
    for (const std::string& line : lines) fmt::print("  {}\n", line);
}

int run(Arguments& arguments) {
    const auto backend = open_device(arguments.flags);
    const DataFile data = read_data_file(arguments.positional[0], arguments.flags);
    const Model model = read_model(arguments.positional[1]);
    model.require_detector();
    const FrameReader reader(model.graph.input_specs(), data.frames, FrameReader::Distances::unwanted, backend.get());

    Lines problems = data.train ? model.training_faults : Lines(), misaligned;
    const auto attempt = [&](const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            problems.emplace_back(error.what());
        }
    };
    Lines names = read_class_names({}, model.classes);
    attempt([&] { names = read_class_names(data, model.classes); });
    const auto examine = [&](Split split) {
        Survey survey;
        attempt([&] {
            survey = survey_list(data, split, reader, names, Check::thorough);
            fmt::print("{}: {}\n", list_of(data, split).string(), survey.summary());
        });
        print_depth(survey);
        append(problems, survey.problems);
        append(misaligned, survey.misaligned);
        return std::move(survey.set);
    };
    const DataSet train = data.train || !data.valid ? examine(Split::train) : DataSet();
    const DataSet valid = data.valid && data.valid == data.train ? train
                          : data.valid                           ? examine(Split::valid)
                                                                 : DataSet();

    print_classes(names, train, valid);
    print_sizes(model, data.train ? train : valid);
    Lines warnings = train.samples.empty() ? Lines() : training_advice(model, train, names);
    append(warnings, validation_advice(train, valid));
    print_findings("Warnings", warnings);
    append(problems, misaligned);
    print_findings("Problems", problems);
    if (problems.empty()) fmt::print("\nNo problems found.\n");
    std::fflush(stdout);
    if (!problems.empty())
        fail("{} has {} problem{}", data.path.string(), problems.size(), problems.size() == 1 ? "" : "s");
    return 0;
}

const Registration registration([] {
    return Command{"detector check", "DATA CFG",
                   "Read a whole data set, and report its problems, its classes, its box sizes and its depth.",
                   data_flags() + device_flags(), run};
});

}  // namespace
}  // namespace dusknet::cli
