#pragma once
#include <atomic>

#include "train/replica.h"

namespace dusknet {

struct TrainingJob {
    const Model& model;
    std::vector<std::string> names;
    DataSet train;
    std::optional<DataSet> valid;  // to measure mAP on, every `map_epochs`
    float map_epochs = 4, map_iou = 0.5F;
    int last_step = 0;  // at most the cfg's max_batches
    Path backup, chart;
    std::optional<Path> resumed_from;
    std::optional<Path> images;                      // a folder for augmented samples
    std::shared_ptr<SampleCache> cache;              // of `train`, for all of the process's ranks
    const std::atomic<int>* interruption = nullptr;  // when it is not 0, the run saves and stops
};

// Runs one rank of the job. Rank 0 prints and saves. False if it was interrupted.
bool train(Backend& backend, Group& group, const TrainingJob& job, Checkpoint start);

// Saves where the job would begin, as NAME_last.weights.
void save_untrained(const TrainingJob& job, const Checkpoint& start);

}  // namespace dusknet
