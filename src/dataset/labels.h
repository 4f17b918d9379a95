// Label files: Darknet's `class x y width height` in fractions of the image, or KITTI's 15 fields.
#pragma once
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/file.h"
#include "math/box.h"
#include "plan/frame.h"

namespace dusknet {

// Beside the image, or in a sibling `labels`, `label_2` or `Annotations` folder.
std::optional<Path> find_label_file(const Path& image);

struct LabelFile {
    std::vector<Label> labels;          // clipped to the image
    int clipped = 0;                    // how many reached over its edge
    std::vector<std::string> problems;  // one for each bad line
};

// `image_size` is called only for labels in pixels. KITTI's objects of a type that `names` lacks are left out.
LabelFile read_labels(const Path& path, std::span<const std::string> names,
                      const std::function<Frame::Size()>& image_size);

struct PixelBox {
    double left, top, right, bottom;
};

// What KITTI's 2D benchmark uses of a label.
struct KittiObject {
    std::string type;  // in lower case
    double truncation, occlusion;
    PixelBox box;
};

// Every object of a label file, whatever its type.
std::vector<KittiObject> read_kitti_objects(const Path& path);

}  // namespace dusknet
