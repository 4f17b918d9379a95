// The C interface's training.
#include <cmath>

#include "api/boundary.h"
#include "api/devices.h"
#include "api/model_files.h"
#include "api/settings.h"
#include "api/training_setup.h"
#include "core/group.h"
#include "layers/read_model.h"

using namespace dusknet;
using namespace dusknet::api;

dusknet_status dusknet_train(const char* data, const char* cfg, const char* weights, const char* const* settings,
                             dusknet_on_step on_step, void* context, char** checkpoint) {
    return guarded([&] {
        char*& path = output(checkpoint, "checkpoint");
        Settings given(settings,
                       {"backup iterations clear seed map mAP_epochs iou_thresh chart cache from_cfg from_weights",
                        "max_batches learning_rate", list_keys, camera_keys, device_keys});
        const CoreShare share(given.all_threads());
        const auto backend = open_quietly(given.keys);
        const DataFile lists = read_data_file(required(data, "data"), given.keys);
        Model model = read_model(own_or_shipped(required(cfg, "cfg")));
        model.require_detector();

        StartOptions options;
        if (weights != nullptr) options.weights = own_or_shipped(weights);
        for (size_t i = 0; i < given.donor_files.size(); i += 2)
            options.donors.push_back({given.donor_files[i], given.donor_files[i + 1]});
        Group alone;
        TrainingSetup setup = set_up_training(given.keys, lists, model, options, *backend, alone, 1);
        TrainingJob& job = setup.job;
        job.go_on = [&](const StepReport& at) {
            const dusknet_progress progress{at.step,           job.last_step,       at.loss, at.average_loss, at.rate,
                                            float(at.seconds), at.map.value_or(NAN)};
            return on_step == nullptr || on_step(&progress, context) == 0;
        };
        if (job.last_step == 0)
            save_untrained(job, setup.start);
        else
            train(*backend, alone, job, std::move(setup.start));
        path = text_for_caller(checkpoint_path(job, "last").string());
    });
}
