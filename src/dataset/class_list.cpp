#include "dataset/class_list.h"

#include <algorithm>

#include "core/error.h"
#include "core/notice.h"
#include "core/parallel.h"
#include "core/unicode.h"
#include "dataset/list.h"
#include "dataset/sample_cache.h"

namespace dusknet {
namespace {

// "dog" does not count where only "hotdog" brings it in.
std::vector<int> labels_in(std::string text, std::span<const std::string> labels) {
    std::vector<int> present, found;
    for (int i = 0; i < std::ssize(labels); ++i)
        if (text.find(labels[i]) != std::string::npos) present.push_back(i);
    std::ranges::stable_sort(present, std::greater(), [&](int i) { return labels[i].size(); });
    for (const int i : present) {
        if (text.find(labels[i]) != std::string::npos) found.push_back(i);
        for (size_t at = 0; (at = text.find(labels[i], at)) != std::string::npos;)
            text.replace(at, labels[i].size(), "\n");
    }
    return found;
}

}  // namespace

int class_in_path(const Path& image, std::span<const std::string> labels) {
    const std::vector<int> found = labels_in(Path(image).replace_extension().string(), labels);
    if (found.empty())
        fail("{}: none of the labels occurs in its path; name its folder or the file after its class", image.string());
    if (found.size() == 1) return found[0];
    for (const int i : found)
        if (image.parent_path().filename() == labels[i]) return i;
    if (const std::vector<int> in_name = labels_in(image.stem().string(), labels); in_name.size() == 1)
        return in_name[0];
    fail(R"({}: its path holds both "{}" and "{}"; put it in a folder named after its class)", image.string(),
         labels[found[0]], labels[found[1]]);
}

std::vector<std::string> read_class_labels(DataFile data, int classes) {
    if (data.labels) data.names = data.labels;
    if (!data.names)
        fail("{}: needs labels=, a file with one line for each class: the word in its images' paths",
             data.path.string());
    std::vector<std::string> labels = read_class_names(data, classes);
    for (std::string& label : labels) label = composed(label);
    return labels;
}

DataSet open_class_list(const DataFile& data, Split split, const FrameReader& reader,
                        std::span<const std::string> labels, Check check, SampleCache* cache) {
    const Path& list = list_of(data, split);
    const std::vector<ListEntry> entries = read_listing(list, reader.layout()).entries;
    DataSet set{std::vector<Sample>(entries.size()), [reader](const SampleFiles& files) { return reader.read(files); }};
    std::vector<std::string> problems(entries.size());
    parallel_for(std::ssize(entries), [&](int64_t i) {
        const ListEntry& entry = entries[i];
        try {
            if (!entry.problem.empty()) throw Error(entry.problem);
            set.samples[i] = {entry.files, {{class_in_path(composed(entry.name), labels), {0.5F, 0.5F, 1, 1}}}};
            if (check == Check::labels) return;
            Frame frame = reader.read(entry.files);
            if (cache != nullptr) cache->offer(entry.files, std::move(frame));
        } catch (const Error& error) {
            problems[i] = error.what();
        }
    });
    std::erase(problems, "");
    reject_problems(list.string(), problems);
    notice("{}: {} images", list.string(), entries.size());
    return set;
}

}  // namespace dusknet
