// One pass over a list, which reads its labels and finds all that is wrong with it.
#pragma once
#include <map>

#include "dataset/open.h"

namespace dusknet {

struct CocoSet;

struct Survey {
    DataSet set;
    std::vector<std::string> problems;       // any of which stops training and measuring
    std::vector<std::string> misaligned;     // only suspicions
    size_t clipped = 0, empty = 0;           // boxes
    std::map<std::string, size_t> left_out;  // boxes of each class that the names file lacks
    std::map<Path, float> missing_depth;     // by first file, the share of each map that has no reading
    std::shared_ptr<const CocoSet> coco;     // if the list is COCO's JSON

    // "240 images (3 without objects), 512 boxes (2 clipped to the image)"
    std::string summary() const;
};

Survey survey_list(const DataFile& data, Split split, const FrameReader& reader, std::span<const std::string> names,
                   Check check, SampleCache* cache = nullptr);

// What open_data_set() makes of a survey: it fails, or reports and gives the set.
DataSet accept_survey(Survey survey, const std::string& list);

}  // namespace dusknet
