// Detections in the forms that the benchmarks' own programs read.
#pragma once
#include <map>
#include <span>
#include <string>

#include "dataset/data_file.h"
#include "dataset/list.h"
#include "math/box.h"

namespace dusknet {

enum class ResultFormat : uint8_t { voc, coco, kitti };

// What eval= says. Without it, COCO's for its JSON, KITTI's for its image_2 folder, and otherwise VOC's.
ResultFormat result_format(const DataFile& data, const Listing& listing);

class ResultFiles {
public:
    // Fails now if the folder cannot be written, or if the images' names would not tell the results apart.
    // `prefix` replaces comp4_det_test_ or coco_results.
    ResultFiles(ResultFormat format, Path folder, std::span<const std::string> names, const Listing& listing,
                const std::optional<std::string>& prefix);

    void add(const Path& image, Frame::Size size, std::span<const Detection> detections);
    void finish();

private:
    ResultFormat format_;
    Path folder_;
    std::string prefix_;
    std::span<const std::string> names_;
    std::map<Path, std::string> image_ids_;
    std::vector<std::string> category_ids_;  // COCO's, for each class
    std::vector<std::string> texts_;  // of the files that hold all images: one for each class in VOC, one in COCO
};

}  // namespace dusknet
