#include "dataset/ssd_window.h"

#include <algorithm>
#include <vector>

namespace dusknet {
namespace {

constexpr int tries = 50;

// A box of this size anywhere that it lies inside `other`, or around it if it is larger.
Box placed(Random& random, Box other, float width, float height) {
    return {other.x + random.uniform(-0.5F, 0.5F) * (other.width - width),
            other.y + random.uniform(-0.5F, 0.5F) * (other.height - height), width, height};
}

Box draw_canvas(Random& random, float expand) {
    const float factor = random.chance(0.5F) ? random.uniform(1, expand) : 1;
    return placed(random, {0.5F, 0.5F, 1, 1}, factor, factor);
}

Box draw_crop(Random& random, Box canvas) {
    const float scale = random.uniform(smallest_ssd_crop, 1), area = scale * scale;
    const float stretch = std::sqrt(std::clamp(random.uniform(0.5F, 2), area, 1 / area));
    return placed(random, canvas, canvas.width * scale * stretch, canvas.height * scale / stretch);
}

}  // namespace

Box draw_ssd_window(Random& random, float expand, std::span<const Label> labels) {
    const Box canvas = draw_canvas(random, expand);
    std::vector<Box> offers{canvas, draw_crop(random, canvas)};
    for (const float least_iou : {0.1F, 0.3F, 0.5F, 0.7F, 0.9F})
        for (int i = 0; i < tries; ++i) {
            const Box crop = draw_crop(random, canvas);
            if (std::ranges::any_of(labels, [&](const Label& label) { return iou(crop, label.box) >= least_iou; })) {
                offers.push_back(crop);
                break;
            }
        }
    return offers[random.below(std::ssize(offers))];
}

}  // namespace dusknet
