// From the program's flags, or the library's settings, to a run that is ready to start.
#pragma once
#include "dataset/data_file.h"
#include "train/start.h"
#include "train/trainer.h"

namespace dusknet {

struct TrainingSetup {
    TrainingJob job;
    Checkpoint start;
};

// Reads the first weights and checks the lists. `options` names the files, and the flags give the rest of it,
// and may change the model's schedule.
// The process trains on `devices` devices, of which `backend` is the first.
TrainingSetup set_up_training(Section& flags, const DataFile& data, Model& model, StartOptions options,
                              Backend& backend, const Group& group, int devices);

}  // namespace dusknet
