// detector train and classifier train.
#include <algorithm>
#include <csignal>
#include <set>

#include "cli/darknet_flags.h"
#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/parallel.h"
#include "dataset/advice.h"
#include "dataset/class_list.h"
#include "dataset/sample_cache.h"
#include "eval/validation_set.h"
#include "layers/read_model.h"
#include "train/start.h"
#include "train/trainer.h"

namespace dusknet::cli {
namespace {

std::atomic<int> interruption = 0;

// A second Ctrl-C or SIGTERM ends the process at once. Ctrl-C also closes a pipe to `tee`, which must not.
void stop_gently_on_signals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
        struct sigaction action = {};
        sigaction(signal, nullptr, &action);
        if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
        action.sa_handler = [](int caught) {
            if (interruption == 0) interruption = caught;
        };
        action.sa_flags = SA_RESTART | (signal == SIGINT || signal == SIGTERM ? SA_RESETHAND : 0);
        sigaction(signal, &action, nullptr);
    }
}

// One device, or with -gpus and no mpirun, one for each thread.
std::vector<std::unique_ptr<Backend>> open_devices(Section& flags, const Group& group) {
    std::vector<int> gpus = flags.integers("gpus");
    if (std::ranges::any_of(gpus, [](int gpu) { return gpu < 0; }) ||
        std::set(gpus.begin(), gpus.end()).size() < gpus.size())
        flags.reject("gpus", "takes different GPU numbers, as in -gpus 0,1");
    if (!gpus.empty() && flags.flag("nogpu")) flags.reject("gpus", "contradicts -nogpu; leave out one of them");
    if (group.size > 1 && !gpus.empty()) {
        if (group.local_rank >= std::ssize(gpus))
            flags.reject("gpus", "lists fewer GPUs than mpirun started ranks on this machine");
        gpus = {gpus[group.local_rank]};
    }

    std::vector<std::unique_ptr<Backend>> devices;
    devices.reserve(gpus.size());
    for (const int gpu : gpus) devices.push_back(open_quietly(flags, gpu));
    if (gpus.empty()) devices.push_back(open_quietly(flags, {}, group.local_rank));
    for (const auto& device : devices)
        announce(*device, flags, group.size > 1 ? fmt::format(", rank {} of {}", group.rank, group.size) : "");
    return devices;
}

Start read_start(Arguments& arguments, const Model& model) {
    StartOptions options{.clear = arguments.flags.flag("clear")};
    if (arguments.positional.size() > 2) options.weights = arguments.positional[2];
    if (arguments.flags.has("seed")) options.seed = read_seed(arguments.flags);
    for (const auto& [flag, files] : arguments.lists) options.donors.push_back({files[0], files[1]});
    return find_start(model, options);
}

TrainingJob read_job(Arguments& arguments, const Model& model, int done_steps, Backend& backend, const Group& group) {
    Section& flags = arguments.flags;
    const DataFile data = read_data_file(arguments.positional[0], flags);
    protect_data(flags, data);
    const bool classifies = model.graph.softmax() != nullptr;
    const int max_batches = model.training.schedule.max_batches;
    TrainingJob job{
        .model = model,
        .names = classifies ? read_class_labels(data, model.classes) : read_class_names(data, model.classes),
        .map_epochs = flags.number("mAP_epochs", {.fallback = 4, .min = 0}),
        .map_iou = flags.number("iou_thresh", {.fallback = 0.5F, .min = 0, .max = 1}),
        .last_step = std::min(max_batches, flags.integer("iterations", {.fallback = max_batches, .min = 0})),
        .backup = data.backup,
        .chart = flags.text("chart").value_or("chart.png"),
        .interruption = &interruption};
    if (done_steps > 0 && job.last_step <= done_steps)
        flags.reject("iterations",
                     fmt::format("is the step to stop at, and these weights are already at step {}", done_steps));
    if (done_steps > 0) job.resumed_from = arguments.positional[2];
    if (flags.flag("show_imgs")) job.images = ".";
    const size_t budget = flags.has("cache")
                              ? size_t(flags.integer("cache", {.min = 0})) << 20
                              : default_cache_bytes(memory_bytes(), group.local_size, backend.traits().on_host);
    job.cache = make_sample_cache(model, budget);

    const FrameReader reader(model.graph.input_specs(), data.frames, FrameReader::Distances::unwanted, &backend);
    job.train = classifies ? open_class_list(data, Split::train, reader, job.names, Check::everything, job.cache.get())
                           : open_data_set(data, Split::train, reader, job.names, Check::everything, job.cache.get());
    if (group.rank == 0) fmt::print(stderr, "{}\n", job.cache->account(job.train));
    if (flags.flag("map"))
        job.valid = open_validation_set(data, reader, job.names, Metric::voc, Check::everything).data;
    if (group.rank == 0 && !classifies) print_warnings(training_advice(model, job.train, job.names));
    if (group.rank == 0 && job.valid) print_warnings(validation_advice(job.train, *job.valid));
    return job;
}

int run(Arguments& arguments, void (Model::*require_kind)() const) {
    const auto group = join_launched_group();
    const auto devices = open_devices(arguments.flags, *group);
    const Model model = read_model(arguments.positional[1]);
    (model.*require_kind)();
    model.require_trainable();
    mini_batch_count(model, group->size * static_cast<int>(devices.size()));
    Start start = read_start(arguments, model);
    if (group->rank == 0) fmt::print(stderr, "{}\n", start.account);
    const TrainingJob job =
        read_job(arguments, model, static_cast<int>(start.checkpoint.seen / model.training.batch), *devices[0], *group);
    if (group->rank == 0) prepare_folder(job.backup);

    if (job.last_step == 0) {
        if (group->rank == 0) save_untrained(job, start.checkpoint);
        group->leave();
        return 0;
    }

    stop_gently_on_signals();
    std::atomic<bool> finished = false;
    if (devices.size() == 1) {
        finished = train(*devices[0], *group, job, std::move(start.checkpoint));
    } else {
        const int threads_each = std::max(1, thread_count() / static_cast<int>(devices.size()));
        run_as_threads(static_cast<int>(devices.size()), [&](Group& threads) {
            set_thread_count(threads_each);
            finished = train(*devices[threads.rank], threads, job, start.checkpoint);
        });
    }
    group->leave();
    if (finished) return 0;
    if (group->rank == 0) std::fputs("Interrupted. To go on, give that file as WEIGHTS.\n", stderr);
    return 128 + (interruption != 0 ? interruption.load() : SIGTERM);
}

std::vector<Flag> training_flags() {
    return with_darknet_flags(
        std::vector<Flag>{
            {"from", "OTHER.cfg OTHER.weights", "start from another network's layers; repeat it, and later files win"},
            {"clear", "", "start the schedule again, to fine-tune finished weights"},
            {"iterations", "N", "save and stop at step N, leaving the schedule as it is; 0 saves the start"},
            {"gpus", "0,1", "share each batch among these GPUs"},
            {"show_imgs", "", "save the first augmented samples as aug_N.jpg"},
            {"chart", "FILE", "where to draw the run's progress (default: chart.png)"},
            {"cache", "MIB", "memory for decoded samples"}} +
        data_flags() + device_flags());
}

const Registration detector_registration([] {
    return Command{
        "detector train", "DATA CFG [WEIGHTS]",
        "Trains a detector: from random weights, a partial file, other networks or a checkpoint.",
        std::vector<Flag>{{"map", "", "measure mAP on the valid list as it goes, and keep NAME_best.weights"},
                          {"mAP_epochs", "N", "epochs between those measurements (default: 4)"},
                          {"iou_thresh", "T", "in those, a hit overlaps its label by more than this (default: 0.5)"}} +
            training_flags(),
        [](Arguments& arguments) { return run(arguments, &Model::require_detector); }};
});

const Registration classifier_registration([] {
    return Command{"classifier train", "DATA CFG [WEIGHTS]", "Trains a classifier, such as a detector's backbone.",
                   training_flags(), [](Arguments& arguments) { return run(arguments, &Model::require_classifier); }};
});

}  // namespace
}  // namespace dusknet::cli
