// A classifier's data: each image's class is the label that occurs in its path, as in Darknet.
#pragma once
#include "dataset/open.h"

namespace dusknet {

// If the path holds several labels, the image's folder decides, and then its name. Otherwise that is an error.
int class_in_path(const Path& image, std::span<const std::string> labels);

// Each sample gets one label, whose box is the whole image. Checks and errors are as in open_data_set.
DataSet open_class_list(const DataFile& data, Split split, const FrameReader& reader,
                        std::span<const std::string> labels, Check check, SampleCache* cache = nullptr);

// The .data file's labels=, which paths are searched for.
std::vector<std::string> read_class_labels(DataFile data, int classes);

}  // namespace dusknet
