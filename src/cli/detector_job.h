// What the commands that take DATA CFG WEIGHTS share.
#pragma once
#include "cli/command.h"
#include "dataset/frame_reader.h"
#include "detect/detector.h"

namespace dusknet::cli {

// The device and data flags, and those that read_detect_settings() reads.
std::vector<Flag> detector_flags();
DetectSettings read_detect_settings(Section& flags, const DetectSettings& usual = {});

struct DetectorJob {
    std::unique_ptr<Backend> backend;
    DataFile data;
    Model model;
    std::vector<std::string> names;  // empty for a classifier, whose commands read names= or labels=
    FrameReader reader;
    Weights weights;

    // For DATA CFG WEIGHTS. An empty DATA stands for COCO's names if the cfg has 80 classes, as in `darknet detect`.
    DetectorJob(Arguments& arguments, FrameReader::Distances distances,
                void (Model::*require_kind)() const = &Model::require_detector);

    // In batches that suit the device and are no larger than the list. The weights move into it.
    Detector make_detector(size_t samples);
};

// Fails now, and not after the work, if -out cannot be written or would replace one of the command's arguments.
std::unique_ptr<AtomicFile> open_out_flag(Arguments& arguments);

}  // namespace dusknet::cli
