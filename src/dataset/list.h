// Lists of samples: Darknet's, lines of pairs, TUM association files, KITTI's and VOC's splits, COCO's
// JSON, and folders of frames.
#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dataset/partners.h"

namespace dusknet {

struct ListEntry {
    SampleFiles files;
    std::string name;     // the first file, as the user wrote it
    std::string problem;  // if not empty, the line is no use, and this says why
};

class ListParser {
public:
    // A relative path is looked for from the working directory and then from each of `folders`.
    ListParser(SampleLayout layout, std::vector<Path> folders);

    // Nothing for a comment. `place` starts the text of a problem.
    std::optional<ListEntry> parse(std::string_view line, const std::string& place);

    // For one or two files that were given apart, as on a command line.
    ListEntry entry_for(std::span<const std::string_view> names, const std::string& place);

private:
    std::optional<Path> find(std::string_view name) const;
    std::vector<std::string_view> names_in(std::string_view line) const;

    SampleLayout layout_;
    std::vector<Path> folders_;
    PartnerFinder partners_;
    bool warned_ = false;
};

struct CocoSet;

struct Listing {
    std::vector<ListEntry> entries;
    std::vector<Path> unpaired_first, unpaired_second;  // frames of two folders that were left out
    std::shared_ptr<const CocoSet> coco;                // if the list is COCO's JSON; its images are the entries
};

// A list file, or a folder of images, whose partners are in `second_folder` or in a sibling folder. Unpaired frames
// are reported on standard error. No sample at all is an error.
Listing read_listing(const Path& list, SampleLayout layout, const Path& second_folder = {});

}  // namespace dusknet
