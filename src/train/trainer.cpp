#include "train/trainer.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/notice.h"
#include "eval/evaluate.h"

namespace dusknet {
namespace {

constexpr int most_bad_steps = 5;  // in a row

// Darknet names checkpoints after the cfg's file name, up to its first dot.
std::string run_name(const Model& model) {
    const std::string file = Path(model.origin).filename().string();
    return file.substr(0, file.find('.', 1));
}

// A checkpoint that this run does not continue is somebody's work.
void protect_other_runs(const Path& path, int64_t first_seen) {
    if (const auto kept = keep_if_further(path, first_seen))
        notice("The {} of an earlier run is kept as {}", path.filename().string(), kept->string());
}

// What rank 0 alone does after a step: measuring, reporting and saving. Each returns whether the run stops.
class Keeper {
public:
    Keeper(Backend& backend, Replica& replica, const TrainingJob& job, int done_steps)
        : backend_(backend),
          replica_(replica),
          job_(job),
          first_seen_(int64_t{done_steps} * job.model.training.batch),
          last_good_(job.resumed_from),
          journal_(job.model, job.backup / (run_name(job.model) + ".jsonl"), job.chart, done_steps, job.last_step) {}

    bool after_bad_step(int step, const StepResult& result, const History& history, bool stops) {
        stops |= !job_.go_on(journal_.record(step, result, history, {}));
        notice("Step {} is skipped, since its loss or gradient is not finite ({} so far).", step, history.skipped);
        return stops;
    }

    bool after_good_step(int step, const StepResult& result, History& history, bool stops) {
        std::optional<float> map;
        if (is_map_due(step)) map = measure_map();
        stops |= !job_.go_on(journal_.record(step, result, history, map));

        std::vector<std::string> suffixes;
        if (map && std::ranges::all_of(history.maps, [&](auto earlier) { return *map >= earlier.value; }))
            suffixes.emplace_back("best");
        if (map) history.maps.push_back({step, *map});
        const int max_batches = job_.model.training.schedule.max_batches;
        if (step % (max_batches < 10000 ? 1000 : 10000) == 0) suffixes.push_back(std::to_string(step));
        if (step == max_batches) suffixes.emplace_back("final");
        if (stops || !suffixes.empty() || is_save_due(step)) suffixes.emplace_back("last");
        if (!suffixes.empty()) save(step, history, suffixes);
        return stops;
    }

    std::string last_good() const {
        return last_good_ ? "the last good checkpoint is " + last_good_->string() : "no checkpoint has been saved";
    }

private:
    using Clock = std::chrono::steady_clock;

    bool is_map_due(int step) const {
        if (!job_.valid) return false;
        const Training& training = job_.model.training;
        const int period = static_cast<int>(
            std::clamp<double>(job_.map_epochs * job_.train.samples.size() / training.batch, 100, 1e9));
        return step == training.schedule.max_batches || (step % period == 0 && step >= training.schedule.burn_in);
    }

    float measure_map() {
        Detector detector(backend_, job_.model, replica_.weights(), backend_.traits().preferred_batch);
        return static_cast<float>(evaluate(detector, *job_.valid, {.rules = {.iou_threshold = job_.map_iou}}).map);
    }

    // Every 100 steps as in Darknet, unless saving would then take over 2% of the run; and every ten minutes anyway.
    bool is_save_due(int step) const {
        const auto elapsed = Clock::now() - saved_at_;
        return elapsed > std::chrono::minutes(10) ||
               (step % 100 == 0 && (saving_took_ < std::chrono::milliseconds(100) || elapsed > 50 * saving_took_));
    }

    void save(int step, const History& history, const std::vector<std::string>& suffixes) {
        const auto start = Clock::now();
        const Checkpoint checkpoint = replica_.checkpoint(step, history);
        const CheckpointWriter writer(job_.model.graph, checkpoint);
        for (const std::string& suffix : suffixes) {
            const Path path = checkpoint_path(job_, suffix);
            try {
                if (own_files_.insert(path).second) protect_other_runs(path, first_seen_);
                writer.save(path);
            } catch (const Error& error) {
                fail("{}; {}", error.what(), last_good());
            }
            last_good_ = path;
            notice("Saved {}", path.string());
        }
        saving_took_ = (Clock::now() - start) / suffixes.size();
        journal_.draw(history);
        saved_at_ = Clock::now();
    }

    Backend& backend_;
    Replica& replica_;
    const TrainingJob& job_;
    int64_t first_seen_;
    std::set<Path> own_files_;
    std::optional<Path> last_good_;
    Journal journal_;
    Clock::time_point saved_at_ = Clock::now();
    Clock::duration saving_took_{};
};

void note_loss(History& history, int step, float loss) {
    history.average_loss = history.losses.empty() ? loss : 0.9F * history.average_loss + 0.1F * loss;
    history.losses.push_back({step, loss});
}

}  // namespace

Path checkpoint_path(const TrainingJob& job, std::string_view suffix) {
    return job.backup / fmt::format("{}_{}.weights", run_name(job.model), suffix);
}

void save_untrained(const TrainingJob& job, const Checkpoint& start) {
    const Path path = checkpoint_path(job, "last");
    protect_other_runs(path, 0);
    CheckpointWriter(job.model.graph, start).save(path);
    notice("Saved {}", path.string());
}

bool train(Backend& backend, Group& group, const TrainingJob& job, Checkpoint start) {
    if (backend.traits().training_type == Type::f16)
        fail("gradients do not fit fp16's range; train with -precision bf16 or fp32");
    Replica replica(backend, group, job.model, job.train, start, job.cache);
    const int done_steps = static_cast<int>(start.seen / job.model.training.batch);
    History history = std::exchange(start, {}).history;  // the device has the rest now
    std::optional<Keeper> keeper;
    if (group.rank == 0) keeper.emplace(backend, replica, job, done_steps);
    if (keeper && job.images) replica.save_images(done_steps + 1, job.names, *job.images);

    for (int step = done_steps + 1, bad_steps = 0; step <= job.last_step; ++step) {
        StepResult result = replica.run_step(step, history.updates);
        float shared[] = {result.loss, job.interruption != nullptr && *job.interruption != 0 ? 1.0F : 0.0F};
        group.sum(shared);
        result.loss = shared[0];
        bool stops = step == job.last_step || shared[1] > 0;

        ++(std::isfinite(result.gradient_norm) ? history.updates : history.skipped);
        bad_steps = std::isfinite(result.gradient_norm) && std::isfinite(result.loss) ? 0 : bad_steps + 1;
        if (bad_steps == 0) note_loss(history, step, result.loss);
        if (keeper && bad_steps == 0) stops = keeper->after_good_step(step, result, history, stops);
        if (keeper && bad_steps > 0) stops = keeper->after_bad_step(step, result, history, stops);
        if (keeper && bad_steps > 0 && (stops || bad_steps == most_bad_steps))
            fail(
                "training has diverged: the loss or gradient is not finite since step {}; lower learning_rate, "
                "lengthen burn_in or "
                "set clip_gradient in {}; {}",
                step - bad_steps + 1, job.model.origin, keeper->last_good());
        if (stops) return step == job.last_step;
    }
    return true;
}

}  // namespace dusknet
