#pragma once
#include <string>

#include "train/checkpoint.h"
#include "transfer/donor.h"

namespace dusknet {

struct StartOptions {
    std::optional<Path> weights;
    bool clear = false;            // start the schedule again, whatever the file has seen
    std::optional<uint64_t> seed;  // by default the checkpoint's, or 0
    std::vector<Donor> donors;     // copied in turn, over what `weights` gives
};

struct Start {
    Checkpoint checkpoint;
    std::string account;  // for the user: what was loaded and what is random
};

// Where a run begins: at random weights, a partial file, a Darknet checkpoint or one of ours, and then the donors.
Start find_start(const Model& model, const StartOptions& options);

}  // namespace dusknet
