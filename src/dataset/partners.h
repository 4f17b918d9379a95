// Finding the file that goes with a colour image, by its name or its time stamp.
#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dataset/frame_reader.h"

namespace dusknet {

// Two frames further apart than this do not show the same moment. It is the TUM RGB-D benchmark's limit.
constexpr double longest_gap_seconds = 0.02;

// The time in a name such as 1305031102.175304.png or Color_1612345678123.png. Frame numbers are not times.
std::optional<double> time_stamp_seconds(const Path& file);

bool is_colour_folder(const Path& folder);

// The folders that could hold a file's kin, nearest first: each is the file's folder with one of its components
// replaced by one of `names`. So images/train/a.jpg leads to images/labels and then labels/train.
std::vector<Path> sibling_folders(const Path& folder, std::span<const std::string_view> names,
                                  bool (*may_replace)(const Path& ancestor));

// The images of one folder.
class FolderIndex {
public:
    explicit FolderIndex(const Path& folder);

    const std::vector<Path>& files() const { return files_; }  // in order of name, with 2 before 10

    struct Match {
        size_t index;
        double gap_seconds = 0;
    };
    // The file with the same stem; else the same but for words like "color" and "depth"; else the nearest in time.
    std::optional<Match> match(const Path& colour) const;

private:
    std::vector<Path> files_;
    std::multimap<std::string, size_t> by_stem_, by_plain_stem_;
    std::multimap<double, size_t> by_time_;
};

// Remembers the folders that it has listed.
class PartnerFinder {
public:
    explicit PartnerFinder(SampleLayout layout) : layout_(layout) {}

    std::optional<Path> folder_for(const Path& colour_folder) const;
    Path partner_of(const Path& colour);  // empty when there is none

private:
    SampleLayout layout_;
    struct Listing {
        FolderIndex index;
        std::filesystem::file_time_type changed;
    };
    std::map<Path, Listing> listings_;
};

}  // namespace dusknet
