// Detections as a label file, for -save_labels.
#pragma once
#include <span>

#include "core/file.h"
#include "math/box.h"

namespace dusknet {

// One line for each box, with its best class. Fails if the image has other labels already, unless `overwrite`.
void save_labels(const Path& image, std::span<const Detection> detections, bool overwrite);

}  // namespace dusknet
