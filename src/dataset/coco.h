// COCO's JSON: one file that is both a list of images and their labels.
#pragma once
#include <map>

#include "dataset/labels.h"

namespace dusknet {

struct CocoSet {
    struct Annotation {
        size_t number;  // its place in the file's array, from 1
        std::string category;
        PixelBox box;
        Standing standing;
        std::optional<double> area;  // of its outline, if the file says
    };
    struct Image {
        std::string id, file_name;
        std::optional<Frame::Size> size;
        std::vector<Annotation> annotations;
    };

    Path path;
    std::vector<Image> images;
    std::map<std::string, std::string> categories;  // names by id
};

bool is_coco_file(const Path& path);  // by its name
CocoSet read_coco(const Path& path);

// The folder that the images' file names start from.
Path coco_image_folder(const CocoSet& set);

// Categories become classes by name. `image_size` is called only if the file states no size.
LabelFile coco_labels(const CocoSet& set, size_t index, std::span<const std::string> names,
                      const std::function<Frame::Size()>& image_size);

}  // namespace dusknet
