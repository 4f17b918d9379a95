// Label files: Darknet's `class x y width height` in fractions of the image, KITTI's 15 fields, or VOC's XML.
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

constexpr size_t most_boxes = 100'000;  // in an image

// NAME.txt, or else NAME.xml: beside the image, or in a folder such as `labels` or `Annotations`.
std::optional<Path> find_label_file(const Path& image);

// Where Darknet would look for the image's labels.
Path darknet_label_path(const Path& image);

struct PixelBox {
    double left, top, right, bottom;
};

// Difficult objects and crowds are not trained on, and finding one is neither a hit nor a false positive.
enum class Standing : uint8_t { ordinary, difficult, crowd };

struct LabelFile {
    std::vector<Label> labels, difficult, crowds;  // clipped to the image
    int clipped = 0;                               // how many reached over its edge
    int empty = 0;                                 // COCO's boxes with no area, which are left out
    std::vector<std::string> strangers;            // the class of each box whose class the names file lacks
    bool is_kitti = false;              // whose users choose a few of its types, so that strangers are no fault
    std::optional<Frame::Size> size;    // of the image, if the file says
    std::vector<std::string> problems;  // one for each bad box

    // Fails if the box has no area or lies mostly outside the image.
    void add(Label label, Standing standing = Standing::ordinary);
    void add(int class_id, PixelBox box, Frame::Size image, Standing standing = Standing::ordinary);
};

// `image_size` is called only for labels in pixels.
LabelFile read_labels(const Path& path, std::span<const std::string> names,
                      const std::function<Frame::Size()>& image_size);

// Case, blanks and underscores do not count, and COCO's names find Darknet's ("couch" finds "sofa").
std::optional<int> find_class(std::string_view name, std::span<const std::string> names);

// A problem, if labels in the pixels of an image of one size cannot be scaled to the image that was found.
std::optional<std::string> size_problem(const Path& image, Frame::Size labelled, Frame::Size found);

// What KITTI's 2D benchmark uses of a label.
struct KittiObject {
    std::string type;  // in lower case
    double truncation, occlusion;
    PixelBox box;
};

// Every object of a label file, whatever its type.
std::vector<KittiObject> read_kitti_objects(const Path& path);

}  // namespace dusknet
