// detector train and classifier train.
#include <algorithm>
#include <csignal>
#include <set>

#include "api/training_setup.h"
#include "cli/darknet_flags.h"
#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/parallel.h"
#include "layers/read_model.h"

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

StartOptions start_files(const Arguments& arguments) {
    StartOptions options;
    if (arguments.positional.size() > 2) options.weights = arguments.positional[2];
    for (const auto& [flag, files] : arguments.lists) options.donors.push_back({files[0], files[1]});
    return options;
}

// Darknet's lines. It does not fail when nobody listens any more: a closed pipe or terminal must not cost a checkpoint.
void print_progress(const StepReport& at, float map_iou) {
    std::string text = fmt::format(" {}: {:f}, {:f} avg loss, {:f} rate, {:f} seconds, {} images, {:f} hours left\n",
                                   at.step, at.loss, at.average_loss, at.rate, at.seconds, at.images, at.hours_left);
    if (at.map) text += fmt::format(" mean_average_precision (mAP@{:.2f}) = {:f}\n", map_iou, *at.map);
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
}

int run(Arguments& arguments, void (Model::*require_kind)() const) {
    const auto group = join_launched_group();
    const auto devices = open_devices(arguments.flags, *group);
    Model model = read_model(arguments.positional[1]);
    (model.*require_kind)();
    const DataFile data = read_data_file(arguments.positional[0], arguments.flags);
    protect_data(arguments.flags, data);
    TrainingSetup setup = set_up_training(arguments.flags, data, model, start_files(arguments), *devices[0], *group,
                                          static_cast<int>(devices.size()));
    TrainingJob& job = setup.job;
    if (job.chart.empty()) job.chart = "chart.png";
    job.interruption = &interruption;
    job.go_on = [&](const StepReport& progress) {
        print_progress(progress, job.map_iou);
        return true;
    };

    if (job.last_step == 0) {
        if (group->rank == 0) save_untrained(job, setup.start);
        group->leave();
        return 0;
    }

    stop_gently_on_signals();
    std::atomic<bool> finished = false;
    if (devices.size() == 1) {
        finished = train(*devices[0], *group, job, std::move(setup.start));
    } else {
        const int threads_each = std::max(1, thread_count() / static_cast<int>(devices.size()));
        run_as_threads(static_cast<int>(devices.size()), [&](Group& threads) {
            set_thread_count(threads_each);
            finished = train(*devices[threads.rank], threads, job, setup.start);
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
            {"max_batches", "N", "stretch or shorten the cfg's schedule to N steps"},
            {"learning_rate", "RATE", "instead of the cfg's"},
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
