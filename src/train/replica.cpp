#include "train/replica.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/memory.h"
#include "core/parallel.h"
#include "core/random.h"
#include "dataset/augment.h"
#include "dataset/sample_cache.h"
#include "dataset/show_images.h"
#include "layers/read_model.h"
#include "plan/inference.h"

namespace dusknet {
namespace {

// Forks of the run's seed, apart from the loader's and the initial weights'.
constexpr uint64_t size_stream = uint64_t{1} << 62, dropout_stream = size_stream + 1;

int coarsest_stride(const Model& model) {
    int stride = 1;
    for (const int node : model.graph.outputs())
        stride = std::max(stride, divide_up(model.width, model.graph.nodes[node].shape.width));
    return stride;
}

LoaderOptions loader_options(const Backend& backend, const Group& group, int batch, uint64_t seed,
                             const std::shared_ptr<SampleCache>& cache) {
    const int run = batch / group.size;
    return {seed, {group.rank * run, run, batch}, backend.traits().on_host ? 0 : thread_count(), cache};
}

}  // namespace

Stage stage_of(const Model& model, uint64_t seed, int step) {
    const Training& training = model.training;
    Stage stage{model.width, model.height};
    for (const Pause& pause : training.pauses)
        if (step < pause.until) stage.paused_layers = std::max(stage.paused_layers, pause.last_layer + 1);
    const auto is_region = [&](int node) { return model.graph.head(node).coding == Coding::region; };
    stage.holds_to_anchors =
        int64_t{step} * training.batch < 12800 && std::ranges::any_of(model.graph.heads(), is_region);
    if (training.size_range == 1) return stage;

    Random random = Random(seed).fork(size_stream).fork((step - 1) / 10);
    float factor = random.uniform(1, training.size_range);
    if (random.chance(0.5F)) factor = 1 / factor;
    if (step <= 10 || step > training.schedule.max_batches - 100) factor = training.size_range;
    const int stride = coarsest_stride(model);
    for (int* side : {&stage.width, &stage.height})
        *side = stride * static_cast<int>(std::lround(factor * *side / stride + 1));
    return stage;
}

std::shared_ptr<SampleCache> make_sample_cache(const Model& model, size_t budget_bytes) {
    const Stage largest = stage_of(model, 0, 1);
    const Frame::Size detail = useful_detail(model.training.augmentation, {largest.width, largest.height});
    return std::make_shared<SampleCache>(model.graph.input_specs(), detail, budget_bytes);
}

int mini_batch_count(const Model& model, int ranks) {
    const int batch = model.training.batch;
    if (batch % ranks != 0)
        fail("{}: batch={} is the whole step's, so {} devices cannot share it evenly; set batch={}", model.origin,
             batch, ranks, round_up(batch, ranks));
    int count = round_up(model.training.subdivisions, ranks);
    while (batch % count != 0) count += ranks;
    return count;
}

Replica::Replica(Backend& backend, Group& group, const Model& model, const DataSet& data, const Checkpoint& start,
                 const std::shared_ptr<SampleCache>& cache)
    : model_(model),
      seed_(start.seed),
      rank_(group.rank),
      ranks_(group.size),
      parts_(mini_batch_count(model, group.size) / group.size),
      part_size_(model.training.batch / group.size / parts_),
      parameters_(backend, model.graph, start.unaveraged.empty() ? start.weights : start.unaveraged),
      loader_(backend, data, model.training.augmentation,
              loader_options(backend, group, model.training.batch, seed_, cache)),
      gradient_sum_(group.size > 1 ? backend.make_gradient_sum(group) : nullptr) {
    parameters_.upload(Storage::velocity, start.velocity);
    parameters_.upload(Storage::energy, start.energy);
    if (model.training.optimiser.keeps_average) parameters_.upload(Storage::average, start.weights);
}

int64_t Replica::first_image(int step, int part) const {
    return int64_t{step - 1} * model_.training.batch + (rank_ * parts_ + part) * part_size_;
}

// The running statistics and the average follow quickly while the network is still changing quickly.
Controls Replica::controls(int step, int updates, int64_t first) const {
    const Training& training = model_.training;
    const auto correction = [&](double beta) { return static_cast<float>(1 / (1 - std::pow(beta, updates + 1))); };
    return {.rate = training.schedule.rate(step),
            .gradient_scale = 1.0F / training.batch,
            .statistics_weight = std::clamp(10.0F / step, 0.01F, 0.1F),
            .average_weight = std::max(1 - training.ema_alpha, 9.0F / (9 + step)),
            .first_correction = correction(training.optimiser.momentum),
            .second_correction = correction(training.optimiser.beta2),
            .seed = static_cast<float>(Random(seed_).fork(dropout_stream).fork(first).below(1 << 24))};
}

std::unique_ptr<Executor> Replica::make_executor(const Graph& graph, int images) {
    const Learning learning{model_.training.optimiser, std::max(1, loader_.truth_capacity()), stage_.paused_layers,
                            stage_.holds_to_anchors};
    return std::make_unique<Executor>(make_plan(graph, plan_options(parameters_.backend().traits(), images, learning)),
                                      parameters_);
}

// Tries smaller mini-batches until one fits, with a tenth to spare for the images on their way in.
void Replica::reject_batch(const std::string& shortage) {
    executor_.reset();
    const Graph graph = resized(model_, stage_.width, stage_.height).graph;
    const int share = model_.training.batch / ranks_;
    for (int images = part_size_ - 1; images > 0; --images) {
        if (share % images != 0) continue;
        try {
            const auto trial = make_executor(graph, images);
            parameters_.backend().allocate(trial->plan().arena_bytes / 10);
        } catch (const OutOfMemory&) {
            continue;
        }
        fail("{}. That is for {} images of {}x{} at once; subdivisions={} in {} would fit", shortage, part_size_,
             stage_.width, stage_.height, model_.training.batch / images, model_.origin);
    }
    fail("{}. Not even one image of {}x{} at a time fits; lower width and height in {}{}", shortage, stage_.width,
         stage_.height, model_.origin, model_.training.size_range > 1 ? ", or set random=0" : "");
}

void Replica::prepare(const Stage& stage) {
    if (stage == stage_) return;
    stage_ = stage;
    fed_ = -1;
    executor_.reset();  // first, so that two never hold memory at once
    const Graph graph = resized(model_, stage.width, stage.height).graph;
    try {
        executor_ = make_executor(graph, part_size_);
    } catch (const OutOfMemory& error) {
        reject_batch(error.what());
    }
    inputs_ = network_inputs(graph, executor_->plan());
    if (gradient_sum_) buckets_ = gradient_buckets(executor_->plan());
}

void Replica::feed(int64_t first) {
    try {
        if (std::exchange(fed_, first) != first) loader_.load(first, inputs_, executor_->plan().truths);
    } catch (const OutOfMemory& error) {
        reject_batch(error.what());
    }
}

void Replica::run_and_update() {
    if (!gradient_sum_) return executor_->run();
    for (const Bucket& bucket : buckets_) {
        executor_->program().run(bucket.steps);
        if (bucket.end > bucket.first)
            gradient_sum_->start(parameters_.data(Storage::gradients) + bucket.first, bucket.end - bucket.first);
    }
    gradient_sum_->finish();
    const int end = executor_->plan().all().end;
    executor_->program().run({end - 1, end});
}

StepResult Replica::run_step(int step, int updates) {
    prepare(stage_of(model_, seed_, step));
    const Plan& plan = executor_->plan();
    StepResult result;
    for (int part = 0; part < parts_; ++part) {
        const bool is_last = part + 1 == parts_;
        feed(first_image(step, part));
        executor_->set_controls(controls(step, updates, fed_));
        if (is_last)
            run_and_update();
        else
            executor_->program().run({0, plan.all().end - 1});
        // Queued before the wait for the loss, so that a GPU is not idle while the host prepares it.
        if (!is_last || stage_of(model_, seed_, step + 1) == stage_)
            feed(is_last ? first_image(step + 1, 0) : first_image(step, part + 1));
        const std::vector<float> report = executor_->read(plan.report);
        result.gradient_norm = report[0];
        result.loss +=
            std::accumulate(report.begin() + 1, report.end(), 0.0F) / (report.size() - 1) / model_.training.batch;
    }
    return result;
}

Weights Replica::weights() {
    return parameters_.download(parameters_.has(Storage::average) ? Storage::average : Storage::parameters);
}

Checkpoint Replica::checkpoint(int step, const History& history) {
    const auto array = [&](Storage which, Storage needed) {
        return parameters_.has(needed) ? parameters_.download(which) : Weights{};
    };
    return {weights(),
            int64_t{step} * model_.training.batch,
            seed_,
            history,
            array(Storage::parameters, Storage::average),
            array(Storage::velocity, Storage::velocity),
            array(Storage::energy, Storage::energy)};
}

void Replica::save_images(int step, std::span<const std::string> names, const Path& folder) {
    constexpr int images = 32;
    prepare(stage_of(model_, seed_, step));
    save_training_images(parameters_.backend(), loader_, first_image(step, 0), divide_up(images, part_size_), inputs_,
                         names, folder);
    fed_ = -1;
}

}  // namespace dusknet
