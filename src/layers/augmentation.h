#pragma once
#include "cfg/section.h"
#include "graph/augmentation.h"

namespace dusknet {

// As in Darknet, `jitter` and `resize` belong to the last detection layer and the other keys to [net].
Augmentation read_augmentation(Section& net, Section& last_head);

}  // namespace dusknet
