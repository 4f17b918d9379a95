// A network as plain data: ops in the order they run, their parameters, and the cfg layers they came from.
#pragma once
#include <string>
#include <vector>

#include "core/view.h"
#include "graph/ops.h"

namespace dusknet {

struct Node {
    Op op;
    std::vector<int> inputs;  // earlier nodes
    Shape shape;              // of one image
    int layer;                // -1 for the [net] input
};

// A constant has a place in the flat array, but none in a weights file.
enum class Role : uint8_t { kernel, bias, scale, mean, variance, constant };

struct Parameter {
    static constexpr int alignment = 16;  // floats

    Role role;
    Shape shape;  // a kernel's is filters x rows x columns x channels; the others' is all channels
    int layer;
    int offset;                // in the flat array of all parameters
    float deviation = 0;       // of a new kernel's random values
    std::vector<float> start;  // the first values, where they are not the role's usual ones

    int count() const { return static_cast<int>(shape.count()); }
    bool is_stored() const { return role != Role::constant; }
    bool is_learned() const { return role == Role::kernel || role == Role::bias || role == Role::scale; }
};

struct Layer {
    std::string type, name;
    std::string place;   // "file:line"
    std::string detail;  // for the summary: "64 3x3/2 leaky"
    int output = -1;     // a node
    float rate = 1;      // times the schedule's; 0 freezes the layer, its running statistics too
    bool passes_gradient = true;
    bool flipped = false;                           // files hold its kernel with the filters last
    bool dontload = false, dontloadscales = false;  // a file to start from may lack its blocks, or batch norm's three
};

struct Graph {
    std::vector<Node> nodes;
    std::vector<Parameter> parameters;  // in the order of a weights file
    std::vector<Layer> layers;

    std::vector<int> inputs() const;
    std::vector<InputSpec> input_specs() const;
    std::vector<int> heads() const;        // the detection nodes
    std::vector<int> outputs() const;      // their inputs; when there are none, a classifier's logits or the last layer
    std::vector<int> final_heads() const;  // those of the last group, which give the detections
    const DetectionHead& head(int node) const { return std::get<op::Detect>(nodes[node].op).head; }
    int group(int node) const { return std::get<op::Detect>(nodes[node].op).group; }
    const Softmax* softmax() const;  // null unless the graph is a classifier

    int flat_size() const;  // floats in the flat array, padding included
    int64_t learned_count() const;
    int64_t stored_count() const;
    double flop(const Node& node) const;  // of convolutions and gates, for one image
    double flop() const;

    // `layer 17 ([convolutional] "rgb8", net.cfg:120)`, for messages.
    std::string describe_layer(int layer) const;
};

// One value for each place in the flat array. A kernel is [filter][row][column][channel].
using Weights = std::vector<float>;

// He kernels, unit scales and variances, and zero for the rest. Layers before `first_layer` get only their constants.
void initialise(const Graph& graph, Weights& weights, uint64_t seed, int first_layer = 0);

}  // namespace dusknet
