// A timm checkpoint, read as a network of ours.
#pragma once
#include "core/file.h"
#include "graph/model.h"

namespace dusknet {

struct Backbone {
    struct Unit {
        std::string tensors;       // what their names start with
        std::string name;          // in a cfg; Darknet-53's have none
        bool is_optional = false;  // the classifier's
        std::string kernel;        // that tensor's whole name
        int layer = 0;
    };

    std::string title;
    std::vector<Unit> units;  // the convolutions, in order
    Graph graph;
    Weights weights;
};

// Every tensor's name must be VGG-16's or Darknet-53's, and its shape must fit its neighbours'. The widths are the
// file's, for the cfg to be checked against. VGG's classifier comes reduced to SSD's fc6 and fc7.
Backbone read_backbone(const Path& safetensors);

}  // namespace dusknet
