// PASCAL VOC's XML, as LabelImg, CVAT and Roboflow also write it.
#pragma once
#include "dataset/labels.h"

namespace dusknet {

// `image_size` is called only if the file states no size.
LabelFile read_voc_labels(const Path& path, std::span<const std::string> names,
                          const std::function<Frame::Size()>& image_size);

}  // namespace dusknet
