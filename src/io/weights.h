// Darknet's .weights: a header, then each layer's float32 blocks with no names or shapes.
#pragma once
#include <optional>

#include "core/file.h"
#include "graph/graph.h"

namespace dusknet {

struct WeightsFile {
    Weights values;    // zero past the layers that the file fills
    int layers = 0;    // the first so many are filled
    int64_t seen = 0;  // images trained on
};

// A file that may end on a layer boundary, such as darknet53.conv.74.
WeightsFile read_partial_weights(const Path& path, const Graph& graph);

// The header's count of images, or nothing if the file is not there or not weights.
std::optional<int64_t> images_seen(const Path& path);

// A file that fills every layer.
Weights read_weights(const Path& path, const Graph& graph);

// With the 20-byte header: all layers, or only the first `layers`. The caller commits the file.
void write_weights(AtomicFile& file, const Graph& graph, const Weights& values, int64_t seen,
                   std::optional<int> layers = {});

}  // namespace dusknet
