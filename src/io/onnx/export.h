// A model as an ONNX file. docs/onnx.md describes its inputs, outputs and metadata.
#pragma once
#include "core/file.h"
#include "graph/model.h"

namespace dusknet::onnx {

struct ExportSettings {
    bool decodes = false;            // boxes and scores, or probabilities, in place of the raw outputs
    std::vector<std::string> names;  // of the classes, if known
    std::string_view version;        // ours
};

// Returns a line for each input and output, to show the user.
std::string export_model(const Path& path, const Model& model, const Weights& weights, const ExportSettings& settings);

}  // namespace dusknet::onnx
