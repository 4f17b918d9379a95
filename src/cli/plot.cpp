#include <algorithm>

#include "cli/data_flags.h"
#include "core/text.h"
#include "eval/curves.h"
#include "io/image_file.h"

namespace dusknet::cli {
namespace {

// The files' names, or their paths where names would not tell them apart.
std::vector<std::string> labels_of(Arguments& arguments) {
    const std::vector<std::string>& files = arguments.positional;
    if (const auto given = arguments.flags.text("labels")) {
        const auto labels = split(*given, ",");
        if (labels.size() != files.size())
            arguments.flags.reject("labels", fmt::format("has {} names for {} files; give one for each, with commas",
                                                         labels.size(), files.size()));
        return {labels.begin(), labels.end()};
    }
    const auto stem = [](const std::string& file) { return Path(file).stem().string(); };
    std::vector<std::string> labels = files;
    for (std::string& label : labels)
        if (std::ranges::count(files, stem(label), stem) == 1) label = stem(label);
    return labels;
}

int run(Arguments& arguments) {
    const Path picture = output_flag(arguments, "out").value_or("curves.png");
    const std::vector<std::string> labels = labels_of(arguments);
    std::vector<Curves> models;
    for (const std::string& file : arguments.positional) {
        models.push_back(read_curves(read_file(file), file, arguments.flags.text("class")));
        models.back().label = labels[models.size() - 1];
    }
    write_image(picture, draw_curves(models));
    fmt::print("Wrote {}\n", picture.string());
    return 0;
}

const Registration registration([] {
    return Command{"detector plot",
                   "FIGURES.json...",
                   "Draw the precision-recall and miss rate curves that `map -out` saved, for several models together.",
                   {{"out", "FILE", "the picture, as .png or .jpg (default: curves.png)"},
                    {"labels", "A,B", "the models' names in the legend (default: the files')"},
                    {"class", "NAME", "draw one class (default: all of them, pooled)"}},
                   run};
});

}  // namespace
}  // namespace dusknet::cli
