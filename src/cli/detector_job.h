// What the commands that take DATA CFG WEIGHTS share.
#pragma once
#include "api/loaded_model.h"
#include "cli/command.h"

namespace dusknet::cli {

// The device and data flags, and those that read_detect_settings() reads.
std::vector<Flag> detector_flags();

// A command's DATA CFG WEIGHTS, on the device that its flags choose.
struct DetectorJob : LoadedModel {
    DetectorJob(Arguments& arguments, FrameReader::Distances distances,
                void (Model::*require_kind)() const = &Model::require_detector);
};

// Fails now, and not after the work, if -out cannot be written or would replace one of the command's arguments.
std::unique_ptr<AtomicFile> open_out_flag(Arguments& arguments);

}  // namespace dusknet::cli
