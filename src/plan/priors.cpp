#include "plan/priors.h"

#include "math/ssd.h"

namespace dusknet {

std::vector<Box> all_priors(const step::SsdLoss& step) {
    std::vector<Box> priors;
    for (const step::SsdMap& map : step.maps) {
        const Shape shape = map.logits.shape;
        for (int cell = 0; cell < shape.area(); ++cell)
            for (int slot = 0; slot < map.head.slot_count; ++slot)
                priors.push_back(
                    prior_box(map.head, {cell % shape.width, cell / shape.width, shape.width, shape.height, slot}));
    }
    return priors;
}

}  // namespace dusknet
