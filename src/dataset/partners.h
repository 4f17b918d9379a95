// Finding the file that goes with a colour image, by its name or its time stamp.
#pragma once
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dataset/frame_reader.h"

namespace dusknet {

// Two frames further apart than this do not show the same moment. It is the TUM RGB-D benchmark's limit.
constexpr double longest_gap_seconds = 0.02;

// The time in a name such as 1305031102.175304.png or Color_1612345678123.png. Frame numbers, as in 0002.png
// and cam1.0002.png, are not times.
std::optional<double> time_stamp_seconds(const Path& file);

bool is_colour_folder(const Path& folder);

// Whether the word stands in a file's or folder's own name, in any case, and not as part of a longer word.
bool has_word(const Path& path, std::string_view word);

// The folders that could hold a file's kin, nearest first: each is the file's folder with one of its components
// replaced by one of `names`. So images/train/a.jpg leads to images/labels and then labels/train.
std::vector<Path> sibling_folders(const Path& folder, std::span<const std::string_view> names,
                                  bool (*may_replace)(const Path& ancestor));

// The images of one folder.
class FolderIndex {
public:
    explicit FolderIndex(const Path& folder);
    FolderIndex(Path folder, std::vector<Path> files);  // some of them

    const Path& folder() const { return folder_; }
    const std::vector<Path>& files() const { return files_; }  // in order of name, with 2 before 10

    struct Match {
        size_t index;
        double gap_seconds = 0;
    };
    // The file with the same stem, or else the same but for words like "color" and "depth".
    std::optional<Match> match(const Path& colour) const;
    // Failing that, the nearest in time of the files that have no namesake among `colours`.
    std::optional<Match> match(const Path& colour, const FolderIndex& colours) const;

private:
    Path folder_;
    std::vector<Path> files_;
    std::multimap<std::string, size_t> by_stem_, by_plain_stem_;
    std::multimap<double, size_t> by_time_;
};

// A recording's colour frames, and the files that are to go with them if there are any.
struct Streams {
    FolderIndex first;
    std::optional<FolderIndex> second;
};

// Remembers the folders that it has listed. Where a colour model will give no distances, it says why on standard error.
class PartnerFinder {
public:
    explicit PartnerFinder(SampleLayout layout) : layout_(layout) {}

    // The second stream is in `second_folder`, or in a sibling folder, or among the colour frames under names such as
    // 7.depth.png.
    Streams streams_of(const Path& colour_folder, const Path& second_folder = {});
    Path partner_of(const Path& colour);  // empty when there is none

private:
    bool wants_partners() const;
    std::optional<Path> folder_for(const Path& colour_folder) const;
    void explain_no_distances(const Path& colour_folder, bool holds_maps);

    SampleLayout layout_;
    struct Listing {
        Streams streams;
        std::pair<std::filesystem::file_time_type, std::filesystem::file_time_type> changed;
    };
    std::map<Path, Listing> listings_;
    std::set<Path> explained_;
};

}  // namespace dusknet
