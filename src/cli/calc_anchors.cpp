#include "cli/darknet_flags.h"
#include "cli/data_flags.h"
#include "cli/device.h"
#include "dataset/advice.h"
#include "dataset/open.h"

namespace dusknet::cli {
namespace {

// Up to 32, the size is taken for a [region] layer's grid, whose anchors need their fractions.
std::string anchors_text(std::span<const Extent> anchors, int input_width) {
    std::string text;
    for (const auto [width, height] : anchors) {
        if (!text.empty()) text += ", ";
        text += input_width > 32 ? fmt::format("{:3.0f},{:3.0f}", larger(width, 1), larger(height, 1))
                                 : fmt::format("{:.4f},{:.4f}", width, height);
    }
    return text;
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    if (!flags.has("width") || !flags.has("height"))
        fail("calc_anchors needs the cfg's input size, as in -width 416 -height 416");
    const Frame::Size input{flags.integer("width", {.min = 1}), flags.integer("height", {.min = 1})};
    const int count = flags.integer("num_of_clusters", {.fallback = 5, .min = 1, .max = DetectionHead::max_anchors});
    const DataFile data = read_data_file(arguments.positional[0], flags);
    const std::vector<std::string> names = read_class_names(data);
    const InputSpec colour;
    const DataSet set = open_data_set(data, Split::train, FrameReader({&colour, 1}, {}), names, Check::labels);
    const std::vector<Extent> boxes = box_extents(set, input, false);
    if (std::ssize(boxes) < count)
        fail("{} boxes are too few for {} anchors; lower -num_of_clusters", boxes.size(), count);

    const std::vector<Extent> anchors = cluster_anchors(boxes, count, read_seed(flags));
    std::string counters;
    for (const size_t boxes_of_class : boxes_per_class(set, names.size()))
        counters += fmt::format("{}{}", counters.empty() ? "counters_per_class = " : ", ", boxes_of_class);
    const std::string text = anchors_text(anchors, input.width);
    write_file("counters_per_class.txt", counters);
    write_file("anchors.txt", text);
    fmt::print("\n num_of_clusters = {}, width = {}, height = {} \n read labels from {} images \n", count, input.width,
               input.height, set.samples.size());
    fmt::print("\n{}\n\n avg IoU = {:.2f} % \n\nSaving anchors to the file: anchors.txt \nanchors = {}\n", counters,
               100 * mean_overlap(boxes, anchors), text);
    return 0;
}

const Registration registration([] {
    return Command{"detector calc_anchors", "DATA",
                   "Cluster the training boxes into anchors, and save anchors.txt and counters_per_class.txt.",
                   with_darknet_flags(std::vector<Flag>{{"num_of_clusters", "N", "how many anchors (default: 5)"},
                                                        {"width", "W", "of the network's input"},
                                                        {"height", "H", "of the network's input"},
                                                        seed_flag()} +
                                      data_flags()),
                   run};
});

}  // namespace
}  // namespace dusknet::cli
