#include "cli/depth_output.h"

#include <cmath>

#include "core/error.h"
#include "io/stored_map.h"

namespace dusknet::cli {

float output_scale(const Path& input, Second kind, const DepthUnits& units) {
    if (kind != Second::depth) return 256;  // KITTI's, which reaches 256 m
    return units.scale && read_raster(input).whole_numbers ? *units.scale : 1000;
}

void drop_too_far(DepthMap& depth, float scale) {
    int dropped = 0;
    for (float& metres : depth.pixels) {
        if (std::nearbyint(metres * scale) < saturated_depth) continue;
        metres = no_reading;
        ++dropped;
    }
    if (dropped > 0)
        fmt::print(stderr, "warning: {} pixels lie beyond {:.4g} m, where 16 bits end, and are saved as no reading\n",
                   dropped, saturated_depth / scale);
}

}  // namespace dusknet::cli
