#pragma once
#include "core/group.h"
#include "dataset/loader.h"
#include "plan/executor.h"
#include "train/buckets.h"
#include "train/checkpoint.h"

namespace dusknet {

// What a step's plan depends on.
struct Stage {
    int width = 0, height = 0, paused_layers = 0;
    bool holds_to_anchors = false;
    bool operator==(const Stage&) const = default;
};

// With random=, the size changes every ten steps. The largest comes first, to find a lack of memory at once.
Stage stage_of(const Model& model, uint64_t seed, int step);

// For what the model reads, in the detail that its largest stage and its augmentation can use.
std::shared_ptr<SampleCache> make_sample_cache(const Model& model, size_t budget_bytes);

// How many mini-batches make a step: the cfg's subdivisions, raised until the ranks can share them evenly.
int mini_batch_count(const Model& model, int ranks);

struct StepResult {
    float loss = 0;           // this rank's share of Darknet's printed loss
    float gradient_norm = 0;  // not finite if the step was skipped
};

// One rank's copy of the network, with its optimiser and its share of the data.
class Replica {
public:
    Replica(Backend& backend, Group& group, const Model& model, const DataSet& data, const Checkpoint& start,
            const std::shared_ptr<SampleCache>& cache);

    // Steps count from 1. `updates` is how many the optimiser has taken.
    StepResult run_step(int step, int updates);

    Weights weights();  // as they would be saved
    Checkpoint checkpoint(int step, const History& history);
    void save_images(int step, std::span<const std::string> names, const Path& folder);

private:
    int64_t first_image(int step, int part) const;
    Controls controls(int step, int updates, int64_t first) const;
    std::unique_ptr<Executor> make_executor(const Graph& graph, int images);
    [[noreturn]] void reject_batch(const std::string& shortage);
    void prepare(const Stage& stage);
    void feed(int64_t first);
    void run_and_update();

    const Model& model_;
    uint64_t seed_;
    int rank_, ranks_, parts_, part_size_;  // this rank's mini-batches in a step, and the images in each
    ParameterStore parameters_;
    Loader loader_;
    std::unique_ptr<GradientSum> gradient_sum_;  // with several ranks

    Stage stage_;
    std::unique_ptr<Executor> executor_;
    std::vector<NetworkInput> inputs_;
    std::vector<Bucket> buckets_;
    int64_t fed_ = -1;  // the first of the images that the inputs hold
};

}  // namespace dusknet
