// Detections in the forms that the benchmarks' own programs read.
#pragma once
#include <span>
#include <string>

#include "dataset/data_file.h"
#include "dataset/list.h"
#include "math/box.h"

namespace dusknet {

enum class ResultFormat : uint8_t { voc, coco, kitti };

// What eval= says. Without it, KITTI's for images in its image_2 folder, and otherwise VOC's, as in Darknet.
ResultFormat result_format(const DataFile& data, const Path& first_image);

class ResultFiles {
public:
    // Fails now if the folder cannot be written, or if the images' names would not tell the results apart.
    ResultFiles(ResultFormat format, Path folder, std::span<const std::string> names,
                std::span<const ListEntry> entries);

    void add(const Path& image, Frame::Size size, std::span<const Detection> detections);
    void finish();

private:
    ResultFormat format_;
    Path folder_;
    std::span<const std::string> names_;
    std::vector<std::string> texts_;  // of the files that hold all images: one for each class in VOC, one in COCO
};

}  // namespace dusknet
