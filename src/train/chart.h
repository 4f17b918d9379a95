// The picture of a training run.
#pragma once
#include <string>
#include <vector>

#include "core/image.h"

namespace dusknet {

struct TrainingChart {
    struct Point {
        int step;
        float value;
    };
    std::string title;
    int last_step = 1;          // the right end of the axis
    std::vector<Point> losses;  // by rising step; may be one a step, however many
    std::vector<Point> maps;    // fractions
};

// Loss on a logarithmic axis at the left, mAP at the right. Save it with write_image().
ColourImage draw_chart(const TrainingChart& chart);

}  // namespace dusknet
