#pragma once
#include "api/loaded_model.h"

namespace dusknet::api {

// A name such as cfg/aafts.cfg stands for the shipped file, unless the working directory has its own.
Path own_or_shipped(const Path& name);

// The people model, if `cfg` and `weights` are both null.
LoadedModel load_model(const Path& data, const char* cfg, const char* weights, Section& settings,
                       FrameReader::Distances distances);

}  // namespace dusknet::api
