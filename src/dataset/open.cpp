#include "dataset/open.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/parallel.h"
#include "dataset/labels.h"
#include "dataset/list.h"
#include "dataset/sample_cache.h"
#include "io/raster.h"

namespace dusknet {
namespace {

constexpr size_t most_listed = 40;

struct Inspection {
    LabelFile file;  // its problems are the whole sample's
    bool unlabelled = false;
};

Inspection inspect(const ListEntry& entry, const FrameReader& reader, std::span<const std::string> names, Check check,
                   SampleCache* cache) {
    if (!entry.problem.empty()) return {{.problems = {entry.problem}}};
    std::optional<Frame::Size> size;
    const auto image_size = [&] {  // from the first file alone, which spares the stereo matching
        if (!size) {
            size = std::visit(
                [](const auto& image) {
                    return Frame::Size{image.width, image.height};
                },
                read_raster(entry.files.first).samples);
        }
        return *size;
    };
    Inspection result;
    const auto attempt = [&](const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            result.file.problems.emplace_back(error.what());
        }
    };
    const auto label_file = find_label_file(entry.files.first);
    result.unlabelled = !label_file;
    if (label_file) attempt([&] { result.file = read_labels(*label_file, names, image_size); });
    if (check == Check::everything)
        attempt([&] {
            Frame frame = reader.read(entry.files);
            if (cache != nullptr) cache->offer(entry.files, std::move(frame));
        });
    return result;
}

std::string unlabelled_problem(std::span<const Path> images) {
    std::string text = fmt::format(
        "{} no label file (NAME.txt, beside the image or in a sibling labels folder); if there is nothing to label, "
        "put missing_labels=negative in the .data file:",
        images.size() == 1 ? "1 image has" : fmt::format("{} images have", images.size()));
    for (size_t i = 0; i < std::min(images.size(), most_listed); ++i) text += "\n    " + images[i].string();
    return images.size() > most_listed ? text + "\n    ..." : text;
}

}  // namespace

const Path& list_of(const DataFile& data, Split split) {
    const auto& list = split == Split::train ? data.train : split == Split::valid ? data.valid : data.difficult;
    if (!list)
        fail("{}: needs {}=, a list of images or their folder", data.path.string(),
             split == Split::train ? "train" : "valid");
    return *list;
}

void reject_problems(std::string_view subject, std::span<const std::string> problems) {
    if (problems.empty()) return;
    if (problems.size() == 1) throw Error(problems[0]);
    // One wrong setting spoils every sample alike, and must not crowd out the other problems.
    const auto cure = [](std::string_view problem) {
        return problem.substr(problem.size() - std::min<size_t>(problem.size(), 60));
    };
    constexpr int most_alike = 10;
    std::map<std::string_view, int> alike;
    std::string text = fmt::format("{} has {} problems:", subject, problems.size());
    size_t listed = 0;
    for (const std::string& problem : problems) {
        if (listed == most_listed || ++alike[cure(problem)] > most_alike) continue;
        text += "\n  " + problem;
        ++listed;
    }
    if (listed < problems.size()) text += fmt::format("\n  and {} more", problems.size() - listed);
    throw Error(text);
}

DataSet open_data_set(const DataFile& data, Split split, const FrameReader& reader, std::span<const std::string> names,
                      Check check, SampleCache* cache) {
    const Path& list = list_of(data, split);
    const std::vector<ListEntry> entries = read_listing(list, reader.layout()).entries;
    std::vector<Inspection> inspections(entries.size());
    parallel_for(std::ssize(entries),
                 [&](int64_t i) { inspections[i] = inspect(entries[i], reader, names, check, cache); });

    DataSet set{.read = [reader](const SampleFiles& files) { return reader.read(files); }};
    std::vector<std::string> problems;
    std::vector<Path> unlabelled;
    size_t boxes = 0, clipped = 0, negatives = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
        LabelFile& file = inspections[i].file;
        std::ranges::move(file.problems, std::back_inserter(problems));
        if (inspections[i].unlabelled) unlabelled.push_back(entries[i].files.first);
        boxes += file.labels.size();
        clipped += file.clipped;
        negatives += file.labels.empty() ? 1 : 0;
        set.samples.push_back({entries[i].files, std::move(file.labels)});
    }
    if (!unlabelled.empty() && !data.missing_labels_are_negatives && split != Split::difficult)
        problems.insert(problems.begin(), unlabelled_problem(unlabelled));
    reject_problems(list.string(), problems);
    if (boxes == 0 && split != Split::difficult)
        fail("{}: none of its {} images has a labelled box of the cfg's classes", list.string(), entries.size());
    fmt::print(stderr, "{}: {} images ({} without objects), {} boxes{}\n", list.string(), entries.size(), negatives,
               boxes, clipped > 0 ? fmt::format(" ({} clipped to the image)", clipped) : "");
    return set;
}

}  // namespace dusknet
