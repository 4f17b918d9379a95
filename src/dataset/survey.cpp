#include "dataset/survey.h"

#include <algorithm>

#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "dataset/alignment.h"
#include "dataset/coco.h"
#include "dataset/list.h"
#include "dataset/sample_cache.h"
#include "io/image_probe.h"

namespace dusknet {
namespace {

struct Inspection {
    LabelFile file;  // its problems are the whole sample's
    bool unlabelled = false;
    std::optional<float> missing_depth;
    std::optional<Sketch> sketch;
};

// From the first file alone, which spares the stereo matching.
Frame::Size size_of_image(const Path& path) {
    const auto [width, height] = read_image_size(path);
    return {width, height};
}

class Inspector {
public:
    Inspector(const Listing& listing, const FrameReader& reader, std::span<const std::string> names, Check check,
              SampleCache* cache)
        : listing_(listing), reader_(reader), names_(names), check_(check), cache_(cache) {}

    Inspection inspect(size_t index, bool wants_sketch) const {
        const ListEntry& entry = listing_.entries[index];
        Inspection result;
        const auto attempt = [&](const auto& step) {
            try {
                step();
            } catch (const Error& error) {
                result.file.problems.emplace_back(error.what());
            }
        };
        if (!entry.files.first.empty()) attempt([&] { read_labels_of(index, result); });
        if (!entry.problem.empty())
            result.file.problems.push_back(entry.problem);
        else if (check_ != Check::labels)
            attempt([&] { read_frame(entry, wants_sketch, result); });
        return result;
    }

private:
    void read_labels_of(size_t index, Inspection& result) const {
        const Path& image = listing_.entries[index].files.first;
        std::optional<Frame::Size> size;
        const auto image_size = [&] { return size ? *size : *(size = size_of_image(image)); };
        if (listing_.coco)
            result.file = coco_labels(*listing_.coco, index, names_, image_size);
        else if (const auto path = find_label_file(image))
            result.file = read_labels(*path, names_, image_size);
        else
            result.unlabelled = true;
    }

    void read_frame(const ListEntry& entry, bool wants_sketch, Inspection& result) const {
        Frame frame = reader_.read(entry.files);
        LabelFile& file = result.file;
        if (const auto problem = size_problem(entry.files.first, file.size.value_or(frame.size()), frame.size()))
            file.problems.push_back(*problem);
        file.size = frame.size();
        if (const auto& map = frame.depth.empty() ? frame.disparity : frame.depth; !map.empty())
            result.missing_depth = float(std::ranges::count(map.pixels, no_reading)) / map.pixels.size();
        if (wants_sketch) result.sketch = sketch_of(frame, file.labels, entry.files.first.string());
        if (cache_ != nullptr) cache_->offer(entry.files, std::move(frame));
    }

    const Listing& listing_;
    const FrameReader& reader_;
    std::span<const std::string> names_;
    Check check_;
    SampleCache* cache_;
};

// Runs of nearly equal length are compared within themselves: all of them, or before training a few, evenly spread.
// They go a batch at a time, so that their sketches never take much memory.
std::vector<Inspection> inspect_all(const Inspector& inspector, size_t count, Check check,
                                    std::vector<std::string>& misaligned) {
    constexpr size_t runs_before_training = 2;
    const size_t runs = divide_up(count, longest_run), batch = check == Check::thorough ? thread_count() : runs;
    const size_t stride = check == Check::thorough ? 1 : divide_up(runs, runs_before_training);
    const auto start_of = [&](size_t run) { return divide_up(std::min(run, runs) * count, runs); };
    std::vector<Inspection> inspections(count);
    for (size_t first_run = 0; first_run < runs; first_run += batch) {
        const size_t first = start_of(first_run);
        parallel_for(start_of(first_run + batch) - first, [&](int64_t offset) {
            const size_t i = first + offset;
            inspections[i] = inspector.inspect(i, i * runs / count % stride == 0);
        });
        std::vector<std::vector<std::string>> findings(batch);
        parallel_for(batch, [&](int64_t run) {
            std::vector<Sketch> sketches;
            for (size_t i = start_of(first_run + run); i < start_of(first_run + run + 1); ++i)
                if (auto sketch = std::exchange(inspections[i].sketch, {})) sketches.push_back(std::move(*sketch));
            findings[run] = find_misalignment(sketches);
        });
        for (auto& found : findings) std::ranges::move(found, std::back_inserter(misaligned));
    }
    return inspections;
}

std::string listed(const std::string& heading, std::span<const std::string> items, Check check) {
    const size_t count = check == Check::thorough ? items.size() : std::min(items.size(), most_listed_problems);
    std::string text = heading;
    for (const std::string& item : items.first(count)) text += "\n    " + item;
    return count < items.size() ? text + "\n    ..." : text;
}

std::string unlabelled_problem(std::span<const std::string> images, Check check) {
    return listed(fmt::format("{} no label file (NAME.txt or NAME.xml, beside the image or in a sibling labels "
                              "folder); if there is nothing to label, put missing_labels=negative in the .data file:",
                              images.size() == 1 ? "1 image has" : fmt::format("{} images have", images.size())),
                  images, check);
}

struct Stranger {
    size_t boxes = 0;
    Path first_image;
};

std::string strangers_problem(const std::map<std::string, Stranger>& strangers, std::span<const std::string> names,
                              Check check) {
    std::vector<std::string> lines;
    lines.reserve(strangers.size());
    for (const auto& [name, stranger] : strangers)
        lines.push_back(fmt::format("\"{:.60}\": {} in all, first in {}{}", name, stranger.boxes,
                                    stranger.first_image.string(), suggestion(name.substr(0, 60), names)));
    return listed(
        "some boxes have a class that is not in the names= file; mend them, or to leave them out put "
        "other_classes=ignore in the .data file:",
        lines, check);
}

// Unrelated images match almost nowhere, where a true pair matches over half of its pixels.
void note_unmatched(const std::map<Path, float>& missing_depth, std::vector<std::string>& misaligned) {
    for (const auto& [image, share] : missing_depth)
        if (share > 0.9F)
            misaligned.push_back(fmt::format("{}: looks misaligned: only {:.0f}% of it is found in its right image",
                                             image.string(), 100 * (1 - share)));
}

}  // namespace

std::string Survey::summary() const {
    size_t boxes = 0, negatives = 0, difficult = 0, crowds = 0;
    for (const Sample& sample : set.samples) {
        boxes += sample.labels.size();
        negatives += sample.labels.empty() ? 1 : 0;
        difficult += sample.difficult.size();
        crowds += sample.crowds.size();
    }
    std::string text = fmt::format("{} images ({} without objects), {} boxes", set.samples.size(), negatives, boxes);
    if (clipped > 0) text += fmt::format(" ({} clipped to the image)", clipped);
    std::string_view joint = "; besides,";
    for (const auto& [count, kind] :
         {std::pair(difficult, "difficult"), std::pair(crowds, "crowds"), std::pair(empty, "with no area")})
        if (count > 0) text += fmt::format("{} {} {}", std::exchange(joint, ","), count, kind);
    joint = "; left out, since the names file lacks them:";
    for (const auto& [name, count] : left_out)
        text += fmt::format("{} {} {:.60}", std::exchange(joint, ","), count, name);
    return text;
}

Survey survey_list(const DataFile& data, Split split, const FrameReader& reader, std::span<const std::string> names,
                   Check check, SampleCache* cache) {
    const Path& list = list_of(data, split);
    const Listing listing = read_listing(list, reader.layout());
    Survey survey{{.read = [reader](const SampleFiles& files) { return reader.read(files); }}};
    std::vector<Inspection> inspections =
        inspect_all({listing, reader, names, check, cache}, listing.entries.size(), check, survey.misaligned);

    survey.coco = listing.coco;

    std::vector<std::string> unlabelled;
    std::map<std::string, Stranger> strangers;
    bool has_box = false;
    for (size_t i = 0; i < inspections.size(); ++i) {
        const SampleFiles& files = listing.entries[i].files;
        LabelFile& file = inspections[i].file;
        std::ranges::move(file.problems, std::back_inserter(survey.problems));
        if (inspections[i].unlabelled) unlabelled.push_back(files.first.string());
        if (inspections[i].missing_depth) survey.missing_depth[files.first] = *inspections[i].missing_depth;
        for (const std::string& name : file.strangers) {
            ++survey.left_out[name];
            if (!file.is_kitti) ++strangers.try_emplace(name, Stranger{0, files.first}).first->second.boxes;
        }
        survey.clipped += file.clipped;
        survey.empty += file.empty;
        has_box |= !file.labels.empty();
        survey.set.samples.push_back(
            {files, std::move(file.labels), std::move(file.difficult), std::move(file.crowds), file.size});
    }
    if (reader.layout().second == Second::right) note_unmatched(survey.missing_depth, survey.misaligned);
    if (split == Split::difficult) return survey;

    auto& problems = survey.problems;
    if (!strangers.empty() && !data.ignores_other_classes)
        problems.insert(problems.begin(), strangers_problem(strangers, names, check));
    if (!unlabelled.empty() && !data.missing_labels_are_negatives)
        problems.insert(problems.begin(), unlabelled_problem(unlabelled, check));
    if (!has_box && problems.empty())
        problems.push_back(fmt::format("{}: none of its {} images has a labelled box of the cfg's classes{}",
                                       list.string(), inspections.size(),
                                       survey.left_out.empty() ? "" : "; it has " + survey.summary()));
    return survey;
}

}  // namespace dusknet
