// Precision against recall, and miss rate against false positives per image, for any number of models.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/file.h"
#include "core/image.h"

namespace dusknet {

struct Curves {
    struct Point {
        double precision, recall, fppi;
    };
    std::string label;
    std::vector<Point> points;  // by falling score
    Point at_threshold;
    std::string summary;  // for the legend
};

// From the text of `map -out`, which errors call `origin`: of one class, or of all of them pooled.
Curves read_curves(std::string_view text, const std::string& origin, const std::optional<std::string>& class_name = {});

ColourImage draw_curves(std::span<const Curves> models);

}  // namespace dusknet
