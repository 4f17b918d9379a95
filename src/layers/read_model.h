#pragma once
#include <string>

#include "core/file.h"
#include "graph/model.h"

namespace dusknet {

Model read_model(const Path& cfg);

// `origin` names the text in errors.
Model parse_model(const std::string& text, const std::string& origin);

// The same network, with the same parameters, at another input size.
Model resized(const Model& model, int width, int height);

}  // namespace dusknet
