#include "graph/model.h"

#include "core/error.h"

namespace dusknet {

void Model::require_detector() const {
    if (graph.heads().empty()) fail("{}: has no detection layer; end each head with [yolo] or [ssd]", origin);
    if (!input_faults.empty()) throw Error(input_faults.front());
}

void Model::require_trainable() const {
    require_detector();
    if (!training_faults.empty()) throw Error(training_faults.front());
    if (training.schedule.max_batches == 0)
        fail("{}: [net] needs max_batches=, the number of steps to train for", origin);
}

}  // namespace dusknet
