#include "api/training_setup.h"

#include <algorithm>
#include <cmath>

#include "api/devices.h"
#include "core/memory.h"
#include "core/notice.h"
#include "dataset/advice.h"
#include "dataset/class_list.h"
#include "dataset/sample_cache.h"
#include "eval/validation_set.h"

namespace dusknet {
namespace {

// The schedule keeps its shape over the new length.
void reschedule(Section& flags, Schedule& schedule) {
    schedule.learning_rate = flags.number("learning_rate", {.fallback = schedule.learning_rate, .min = 0});
    if (!flags.has("max_batches")) return;
    const int length = flags.integer("max_batches", {.min = 1});
    const double stretch = schedule.max_batches > 0 ? double(length) / schedule.max_batches : 1;
    const auto moved = [&](int step) {
        return step <= 0 ? step : int(std::clamp(std::round(step * stretch), 1.0, 2e9));
    };
    for (int* step : {&schedule.burn_in, &schedule.step, &schedule.sgdr_cycle}) *step = moved(*step);
    std::ranges::transform(schedule.steps, schedule.steps.begin(), moved);
    schedule.gamma = schedule.policy == Policy::exp ? std::pow(schedule.gamma, 1 / stretch) : schedule.gamma / stretch;
    schedule.max_batches = length;
}

TrainingJob read_job(Section& flags, const DataFile& data, const Model& model, int done_steps, Backend& backend,
                     const Group& group) {
    const bool classifies = model.graph.softmax() != nullptr;
    const int max_batches = model.training.schedule.max_batches;
    TrainingJob job{
        .model = model,
        .names = classifies ? read_class_labels(data, model.classes) : read_class_names(data, model.classes),
        .map_epochs = flags.number("mAP_epochs", {.fallback = 4, .min = 0}),
        .map_iou = flags.number("iou_thresh", {.fallback = 0.5F, .min = 0, .max = 1}),
        .last_step = std::min(max_batches, flags.integer("iterations", {.fallback = max_batches, .min = 0})),
        .backup = data.backup,
        .chart = flags.text("chart").value_or("")};
    if (done_steps > 0 && job.last_step <= done_steps)
        flags.reject("iterations",
                     fmt::format("is the step to stop at, and these weights are already at step {}", done_steps));
    if (flags.flag("show_imgs")) job.images = ".";
    const size_t budget = flags.has("cache")
                              ? size_t(flags.integer("cache", {.min = 0})) << 20
                              : default_cache_bytes(memory_bytes(), group.local_size, backend.traits().on_host);
    job.cache = make_sample_cache(model, budget);

    const FrameReader reader(model.graph.input_specs(), data.frames, FrameReader::Distances::unwanted, &backend);
    job.train = classifies ? open_class_list(data, Split::train, reader, job.names, Check::everything, job.cache.get())
                           : open_data_set(data, Split::train, reader, job.names, Check::everything, job.cache.get());
    if (group.rank == 0) notice("{}", job.cache->account(job.train));
    if (flags.flag("map"))
        job.valid = open_validation_set(data, reader, job.names, Metric::voc, Check::everything).data;
    if (group.rank == 0 && !classifies) print_warnings(training_advice(model, job.train, job.names));
    if (group.rank == 0 && job.valid) print_warnings(validation_advice(job.train, *job.valid));
    return job;
}

}  // namespace

TrainingSetup set_up_training(Section& flags, const DataFile& data, Model& model, StartOptions options,
                              Backend& backend, const Group& group, int devices) {
    reschedule(flags, model.training.schedule);
    model.require_trainable();
    mini_batch_count(model, group.size * devices);
    options.clear = flags.flag("clear");
    if (flags.has("seed")) options.seed = read_seed(flags);
    Start start = find_start(model, options);
    if (group.rank == 0) notice("{}", start.account);
    const int done_steps = static_cast<int>(start.checkpoint.seen / model.training.batch);
    TrainingJob job = read_job(flags, data, model, done_steps, backend, group);
    if (done_steps > 0) job.resumed_from = options.weights;
    if (group.rank == 0) prepare_folder(job.backup);
    return {std::move(job), std::move(start.checkpoint)};
}

}  // namespace dusknet
