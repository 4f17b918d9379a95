// What a layer's function uses to read its section and emit ops.
#pragma once
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "cfg/section.h"
#include "graph/model.h"

namespace dusknet {

struct Value {
    int node;
    Shape shape;
};

// A cfg's activation is one that other steps can apply as they go, or a rare one.
struct Nonlinearity {
    Activation fused;
    std::optional<RareCurve> rare;
};

// Biases, scales and constants, some of which are held in memory as soon as the cfg is read.
constexpr int most_small_values = 1 << 24;

// "52x52x256": width, height and channels.
std::string to_string(const Shape& shape);

class Builder {
public:
    explicit Builder(Model& model) : model_(model) {}

    Model& model() { return model_; }
    Graph& graph() { return model_.graph; }
    Layer& layer() { return graph().layers.back(); }  // the one being read
    int layer_index() const { return static_cast<int>(model_.graph.layers.size()) - 1; }

    // Makes this the section that errors point to.
    void enter(Section& section) { section_ = &section; }
    Value value(int node) const { return {node, model_.graph.nodes[node].shape}; }
    Value previous() const;
    Value first_input() const;  // as [net] describes it
    // The layers that a key lists, by name or by number.
    std::vector<int> earlier_layers(std::string_view key) const;
    std::vector<Value> earlier_outputs(std::string_view key) const;

    // Reads keys that only training uses. A bad one is put down in Model::training_faults and then treated as absent.
    void training_keys(std::initializer_list<Section*> sections, const std::function<void()>& read);
    // Darknet's switches that we do not implement: each may be absent or 0.
    void refuse_switches(std::initializer_list<std::string_view> keys) const;
    void refuse_keys(std::initializer_list<std::string_view> keys) const;  // whatever their value
    void refuse_in_training(std::initializer_list<std::string_view> keys);

    int parameter(Role role, int count);
    int constant(std::vector<float> values);
    int kernel(int filters, int size, int channels);

    Value emit(const Op& op, const std::vector<Value>& inputs, Shape shape);
    Value activate(Value x, const Nonlinearity& activation);
    Value batch_norm(Value x, int shift, Activation activation);                 // with a new scale, mean and variance
    Value rescale(Value x, std::vector<float> means, std::vector<float> gains);  // (x - mean) * gain, by channel
    Value times(Value x, float factor);
    Value remap(Value x, const Remapping& rule) { return emit(op::Remap{rule}, {x}, rule.to); }
    Value concat(const std::vector<Value>& parts);
    Value slice(Value x, int first, int channels);

private:
    int add_parameter(Role role, Shape shape);
    int find_layer(std::string_view key, std::string_view reference) const;
    Value output_of(int layer, std::string_view key) const;

    Model& model_;
    Section* section_ = nullptr;
    int64_t links_ = 0, small_values_ = 0;  // inputs of ops, and parameters that are not kernels
};

}  // namespace dusknet
