// DATA CFG WEIGHTS, opened on a device: for the program's commands and for the library alike.
#pragma once
#include "dataset/frame_reader.h"
#include "detect/detector.h"

namespace dusknet {

DetectSettings read_detect_settings(Section& flags, const DetectSettings& usual = {});

struct ModelFiles {
    Path data, cfg, weights;
};

struct LoadedModel {
    std::unique_ptr<Backend> backend;
    DataFile data;
    Model model;
    std::vector<std::string> names;  // empty for a classifier, whose commands read names= or labels=
    FrameReader reader;
    Weights weights;

    // An empty `data` stands for COCO's names if the cfg has 80 classes, as in `darknet detect`.
    LoadedModel(std::unique_ptr<Backend> device, const ModelFiles& files, const Section& flags,
                FrameReader::Distances distances, void (Model::*require_kind)() const = &Model::require_detector);

    // In batches that suit the device and are no larger than the list. The weights move into it.
    Detector make_detector(size_t samples);
};

}  // namespace dusknet
