// A checkpoint is Darknet's .weights file and, beside it, a .state file with all else that the next step depends on.
#pragma once
#include <optional>
#include <vector>

#include "core/file.h"
#include "graph/model.h"
#include "train/chart.h"

namespace dusknet {

struct History {
    std::vector<TrainingChart::Point> losses, maps;
    float average_loss = 0;
    int updates = 0, skipped = 0;  // steps that changed the weights, and steps that did not
};

struct Checkpoint {
    Weights weights;   // what users run: the moving average, if the cfg keeps one
    int64_t seen = 0;  // images trained on; with the seed it fixes the data order and every random choice
    uint64_t seed = 0;
    History history;
    // Empty when the run has none, or starts without them.
    Weights unaveraged, velocity, energy;
};

// NAME.SEEN.state for NAME.weights. The count in its name lets a new state lie beside the old one until the weights
// have been replaced, so that a kill at any moment leaves a matching pair.
Path state_path(const Path& weights, int64_t seen);

// Hashes a checkpoint once, to save it under any number of names. Both arguments must outlive it.
class CheckpointWriter {
public:
    CheckpointWriter(const Graph& graph, const Checkpoint& checkpoint);
    void save(const Path& weights) const;

private:
    const Graph& graph_;
    const Checkpoint& checkpoint_;
    std::string header_;  // of the state file
};

// Gives the checkpoint there, if it has seen more than `seen` images, a second name in a subfolder, and returns that.
std::optional<Path> keep_if_further(const Path& weights, int64_t seen);

// Completes a checkpoint whose `weights` and `seen` have been read. False if it has no state file.
bool load_state(const Path& weights, const Graph& graph, Checkpoint& checkpoint);

}  // namespace dusknet
