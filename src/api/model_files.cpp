#include "api/model_files.h"

#include "api/devices.h"
#include "core/shipped.h"

namespace dusknet::api {
namespace {

Path people_file(const Path& name) {
    if (const auto path = shipped_file(name)) return *path;
    fail("the people model's {} is not in {}; set DUSKNET_HOME to the folder that holds it", name.string(),
         shipped_home().string());
}

}  // namespace

Path own_or_shipped(const Path& name) {
    std::error_code absent;
    return std::filesystem::exists(name, absent) ? name : shipped_file(name).value_or(name);
}

LoadedModel load_model(const Path& data, const char* cfg, const char* weights, Section& settings,
                       FrameReader::Distances distances) {
    if ((cfg == nullptr) != (weights == nullptr))
        fail("{}: is missing; give both cfg and weights, or neither for the people model",
             cfg == nullptr ? "cfg" : "weights");
    const Path people_weights = "weights/people.weights";
    const ModelFiles files{own_or_shipped(data), cfg != nullptr ? own_or_shipped(cfg) : people_file("cfg/people.cfg"),
                           weights != nullptr ? own_or_shipped(weights) : people_file(people_weights)};
    LoadedModel loaded(open_quietly(settings), files, settings, distances);
    if (std::error_code absent;
        !loaded.data.names && std::filesystem::equivalent(files.weights, shipped_home() / people_weights, absent))
        loaded.names = read_class_names({.names = people_file("data/people.names")}, loaded.model.classes);
    return loaded;
}

}  // namespace dusknet::api
