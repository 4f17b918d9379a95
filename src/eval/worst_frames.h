// The frames with the most misses and false boxes, as pictures.
#pragma once
#include "eval/evaluation.h"

namespace dusknet {

struct WorstFrame {
    Path picture, image;
    size_t misses, false_boxes;
};

// Saves up to `count` as worst_1.png, worst_2.png and so on, the worst first, in place of an earlier run's.
std::vector<WorstFrame> save_worst_frames(const Evaluation& evaluation, const DataSet& data, const Path& folder,
                                          size_t count);

}  // namespace dusknet
