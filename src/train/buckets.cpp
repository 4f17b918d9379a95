#include "train/buckets.h"

#include <algorithm>

#include "plan/operands.h"

namespace dusknet {

std::vector<Bucket> gradient_buckets(const Plan& plan) {
    constexpr int wanted = 4;  // each cut makes the lanes wait for each other
    const int steps = plan.all().end - 1;
    const int size = plan.buffers[static_cast<int>(Storage::gradients)].whole.shape.channels;
    std::vector<int> unfinished(steps + 1);  // the end of the gradients that this step or a later one adds to
    int lowest = size;
    for (int i = steps; i-- > 0;) {
        unfinished[i] = unfinished[i + 1];
        for (const Operand& operand : operands(plan.steps[i].work)) {
            if (operand.view.buffer != static_cast<int>(Storage::gradients)) continue;
            unfinished[i] = std::max(unfinished[i], operand.view.first_channel + operand.view.shape.channels);
            lowest = std::min(lowest, operand.view.first_channel);
        }
    }

    std::vector<Bucket> buckets;
    int first_step = 0, end = std::max(unfinished[0], lowest);
    const int share = std::max(1, (end - lowest) / wanted);
    for (int i = 1; i <= steps; ++i) {
        const int first = std::max(unfinished[i], lowest);
        if (i < steps && end - first < share) continue;
        buckets.push_back({{first_step, i}, first, end});
        first_step = i;
        end = first;
    }
    return buckets;
}

}  // namespace dusknet
