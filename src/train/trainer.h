#pragma once
#include <atomic>

#include "train/journal.h"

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
    // Rank 0 calls it after each step. A run of one rank saves and stops if it returns false.
    std::function<bool(const StepReport&)> go_on = [](const StepReport&) { return true; };
};

// BACKUP/NAME_suffix.weights. A run that ends or is stopped has saved "last".
Path checkpoint_path(const TrainingJob& job, std::string_view suffix);

// Runs one rank of the job. Rank 0 reports and saves. False if it was interrupted.
bool train(Backend& backend, Group& group, const TrainingJob& job, Checkpoint start);

// Saves where the job would begin, as NAME_last.weights.
void save_untrained(const TrainingJob& job, const Checkpoint& start);

}  // namespace dusknet
