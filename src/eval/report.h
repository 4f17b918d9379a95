#pragma once
#include <string>

#include "eval/evaluation.h"

namespace dusknet {

// The tables by distance and brightness, then Darknet's lines, then COCO's or KITTI's table.
std::string printed(const Evaluation& evaluation);

// What `map -out` writes. docs/evaluation.md lists the keys.
std::string json_of(const Evaluation& evaluation);

}  // namespace dusknet
