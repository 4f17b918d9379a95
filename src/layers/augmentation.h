#pragma once
#include "cfg/section.h"
#include "graph/augmentation.h"

namespace dusknet {

// As in Darknet, `jitter` and `resize` belong to the last detection layer and the other keys to [net].
Augmentation read_augmentation(Section& net, Section& last_head);

// A factor is drawn either way, so 0.5 means what 2 does. Some cfgs write 0 for "off".
float largest_factor(Section& section, std::string_view key);

}  // namespace dusknet
