#include "cli/detector_job.h"

#include <algorithm>
#include <utility>

#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/memory.h"
#include "core/shipped.h"
#include "io/weights.h"
#include "layers/read_model.h"

namespace dusknet::cli {
namespace {

Model read_model_of_kind(const Path& cfg, void (Model::*require_kind)() const) {
    Model model = read_model(cfg);
    (model.*require_kind)();
    return model;
}

// Darknet's cfg/coco.data, or else ours.
std::vector<std::string> class_names(const DataFile& data, int classes) {
    constexpr int coco_classes = 80;
    if (data.path.empty() && !data.names && classes == coco_classes) {
        for (const Path& path : {Path("cfg/coco.data"), shipped_home() / "data/coco.data"})
            if (std::filesystem::exists(path)) return read_class_names(read_data_file(path), classes);
    }
    return read_class_names(data, classes);
}

}  // namespace

std::vector<Flag> detector_flags() {
    return std::vector<Flag>{
               {"thresh", "T", "keep scores above this (default: 0.25; in valid, 0.005; in recall, 0.001)"},
               {"nms", "T",
                "drop a box that overlaps a better one by more (default: 0.45; for VOC files and COCO, 0.6)"},
               {"letter_box", "", "keep the image's shape and pad it, instead of stretching it"},
               {"blank", "colour|depth",
                "hide one stream from the network: colour is black, or depth has no readings"}} +
           data_flags() + device_flags();
}

DetectSettings read_detect_settings(Section& flags, const DetectSettings& usual) {
    return {flags.number("thresh", {.fallback = usual.threshold, .min = 0, .max = 1}),
            flags.number("nms", {.fallback = usual.nms, .min = 0, .max = 1}), flags.flag("letter_box"), usual.proposals,
            flags.choice("blank", Blank::none,
                         {{"colour", Blank::colour}, {"color", Blank::colour}, {"depth", Blank::depth}})};
}

DetectorJob::DetectorJob(Arguments& arguments, FrameReader::Distances distances, void (Model::*require_kind)() const)
    : backend(open_device(arguments.flags)),
      data(read_data_file(arguments.positional[0], arguments.flags)),
      model(read_model_of_kind(arguments.positional[1], require_kind)),
      names(model.graph.softmax() == nullptr ? class_names(data, model.classes) : std::vector<std::string>()),
      reader(model.graph.input_specs(), data.frames, distances, backend.get()),
      weights(read_weights(arguments.positional[2], model.graph)) {
    protect_data(arguments.flags, data);
}

Detector DetectorJob::make_detector(size_t samples) {
    const size_t batch = std::clamp<size_t>(samples, 1, backend->traits().preferred_batch);
    const Weights values = std::exchange(weights, {});
    try {
        return {*backend, model, values, static_cast<int>(batch)};
    } catch (const OutOfMemory&) {
        if (batch == 1) throw;
        return {*backend, model, values, 1};
    }
}

std::unique_ptr<AtomicFile> open_out_flag(Arguments& arguments) {
    const auto path = output_flag(arguments, "out");
    return path ? std::make_unique<AtomicFile>(*path) : nullptr;
}

}  // namespace dusknet::cli
