#include "api/loaded_model.h"

#include <algorithm>
#include <utility>

#include "core/memory.h"
#include "core/shipped.h"
#include "io/weights.h"
#include "layers/read_model.h"

namespace dusknet {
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

DetectSettings read_detect_settings(Section& flags, const DetectSettings& usual) {
    return {flags.number("thresh", {.fallback = usual.threshold, .min = 0, .max = 1}),
            flags.number("nms", {.fallback = usual.nms, .min = 0, .max = 1}), flags.flag("letter_box"), usual.proposals,
            flags.choice("blank", Blank::none,
                         {{"colour", Blank::colour}, {"color", Blank::colour}, {"depth", Blank::depth}})};
}

LoadedModel::LoadedModel(std::unique_ptr<Backend> device, const ModelFiles& files, const Section& flags,
                         FrameReader::Distances distances, void (Model::*require_kind)() const)
    : backend(std::move(device)),
      data(read_data_file(files.data, flags)),
      model(read_model_of_kind(files.cfg, require_kind)),
      names(model.graph.softmax() == nullptr ? class_names(data, model.classes) : std::vector<std::string>()),
      reader(model.graph.input_specs(), data.frames, distances, backend.get()),
      weights(read_weights(files.weights, model.graph)) {}

Detector LoadedModel::make_detector(size_t samples) {
    const size_t batch = std::clamp<size_t>(samples, 1, backend->traits().preferred_batch);
    const Weights values = std::exchange(weights, {});
    try {
        return {*backend, model, values, static_cast<int>(batch)};
    } catch (const OutOfMemory&) {
        if (batch == 1) throw;
        return {*backend, model, values, 1};
    }
}

}  // namespace dusknet
