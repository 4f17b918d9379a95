#include "layers/builder.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"

namespace dusknet {
namespace {

// Kernels index with 32 bits.
constexpr double most_values = 2e9;
// Planning takes a time that grows with their square.
constexpr int most_links = 1 << 15;

double value_count(Shape shape) { return 1.0 * shape.batch * shape.height * shape.width * shape.channels; }

}  // namespace

std::string to_string(const Shape& shape) { return fmt::format("{}x{}x{}", shape.width, shape.height, shape.channels); }

Value Builder::output_of(int layer, std::string_view key) const {
    if (layer < 0) return first_input();
    const Graph& graph = model_.graph;
    const int node = graph.layers[layer].output;
    if (std::holds_alternative<op::Detect>(graph.nodes[node].op))
        section_->reject(key, fmt::format("reads {}, but a detection layer has no output; use [route] to continue "
                                          "from an earlier layer",
                                          graph.describe_layer(layer)));
    if (std::holds_alternative<op::Classify>(graph.nodes[node].op))
        section_->reject(key, fmt::format("reads {}, but [softmax] ends a classifier", graph.describe_layer(layer)));
    return value(node);
}

Value Builder::first_input() const {
    return value(static_cast<int>(std::ranges::count(model_.graph.nodes, -1, &Node::layer)) - 1);
}

Value Builder::previous() const { return output_of(layer_index() - 1, ""); }

int Builder::find_layer(std::string_view key, std::string_view reference) const {
    const int here = layer_index();
    if (const auto number = parse_integer(reference)) {
        const int layer = *number < 0 ? here + *number : *number;
        if (layer < 0 || layer >= here)
            section_->reject(key, fmt::format("{}={} is not an earlier layer: this is layer {}, and they count from 0",
                                              key, reference, here));
        return layer;
    }
    std::vector<std::string> names;
    for (int layer = 0; layer < here; ++layer) {
        const std::string& name = model_.graph.layers[layer].name;
        if (name == reference) return layer;
        if (!name.empty()) names.push_back(name);
    }
    const std::string hint = suggestion(reference, names);
    section_->reject(key, fmt::format("no earlier layer is named \"{}\"{}", reference,
                                      hint.empty() ? fmt::format("; give one name={}", reference) : hint));
}

std::vector<int> Builder::earlier_layers(std::string_view key) const {
    const std::string list = section_->required_text(key);
    std::vector<int> layers;
    for (const std::string_view reference : split(list, ",")) layers.push_back(find_layer(key, reference));
    if (layers.empty()) section_->reject(key, fmt::format("{}= lists no layer", key));
    return layers;
}

std::vector<Value> Builder::earlier_outputs(std::string_view key) const {
    std::vector<Value> outputs;
    for (const int layer : earlier_layers(key)) outputs.push_back(output_of(layer, key));
    return outputs;
}

void Builder::training_keys(std::initializer_list<Section*> sections, const std::function<void()>& read) {
    for (bool again = true; again;) {
        try {
            read();
            again = false;
        } catch (const KeyError& error) {
            model_.training_faults.emplace_back(error.what());
            again = std::ranges::any_of(sections, [&](Section* section) { return section->remove(error.key); });
        }
    }
}

void Builder::refuse_switches(std::initializer_list<std::string_view> keys) const {
    for (const std::string_view key : keys)
        if (section_->number(key, {.fallback = 0}) != 0) refuse_keys({key});
}

void Builder::refuse_keys(std::initializer_list<std::string_view> keys) const {
    for (const std::string_view key : keys)
        if (section_->has(key))
            section_->reject(key, fmt::format("{} is not implemented, and the results would differ without it", key));
}

void Builder::refuse_in_training(std::initializer_list<std::string_view> keys) {
    training_keys({section_}, [&] {
        for (const std::string_view key : keys)
            if (section_->number(key, {.fallback = 0}) != 0)
                section_->reject(key, fmt::format("training with {} is not implemented; remove the line", key));
    });
}

int Builder::add_parameter(Role role, Shape shape) {
    if (graph().flat_size() + value_count(shape) > most_values)
        section_->reject("", fmt::format("takes the network past the limit of {:.0f} parameters", most_values));
    if (role != Role::kernel) small_values_ += shape.count();
    if (small_values_ > most_small_values)
        section_->reject(
            "", fmt::format("takes the network past the limit of {} biases, scales and constants", most_small_values));
    graph().parameters.push_back({role, shape, layer_index(), graph().flat_size()});
    return static_cast<int>(graph().parameters.size()) - 1;
}

int Builder::parameter(Role role, int count) { return add_parameter(role, {.channels = count}); }

int Builder::constant(std::vector<float> values) {
    const int index = parameter(Role::constant, static_cast<int>(values.size()));
    graph().parameters[index].start = std::move(values);
    return index;
}

int Builder::kernel(int filters, int size, int channels) {
    const int index = add_parameter(Role::kernel, {filters, size, size, channels});
    graph().parameters[index].deviation = std::sqrt(2.0F / static_cast<float>(size * size * channels));
    return index;
}

Value Builder::emit(const Op& op, const std::vector<Value>& inputs, Shape shape) {
    if (value_count(shape) > most_values)
        section_->reject("",
                         fmt::format("gives a {} map, past the limit of {:.0f} values", to_string(shape), most_values));
    links_ += std::ssize(inputs);
    if (links_ > most_links)
        section_->reject(
            "", fmt::format("takes the network past the limit of {} links between its operations", most_links));
    Node node{op, {}, shape, layer_index()};
    for (const Value& input : inputs) node.inputs.push_back(input.node);
    graph().nodes.push_back(node);
    return {static_cast<int>(graph().nodes.size()) - 1, shape};
}

Value Builder::activate(Value x, const Nonlinearity& activation) {
    if (activation.rare) return emit(op::Bend{*activation.rare}, {x}, x.shape);
    return activation.fused.is_linear() ? x : emit(op::Activate{activation.fused}, {x}, x.shape);
}

Value Builder::batch_norm(Value x, int shift, Activation activation) {
    const int count = x.shape.channels;
    return emit(op::BatchNorm{shift, parameter(Role::scale, count), parameter(Role::mean, count),
                              parameter(Role::variance, count), activation},
                {x}, x.shape);
}

// A batch norm of constants.
Value Builder::rescale(Value x, std::vector<float> means, std::vector<float> gains) {
    const size_t count = x.shape.channels;
    return emit(op::BatchNorm{constant(std::vector(count, 0.0F)), constant(std::move(gains)),
                              constant(std::move(means)), constant(std::vector(count, 1 - 1e-5F))},
                {x}, x.shape);
}

Value Builder::times(Value x, float factor) {
    return factor == 1 ? x : rescale(x, std::vector(x.shape.channels, 0.0F), std::vector(x.shape.channels, factor));
}

Value Builder::concat(const std::vector<Value>& parts) {
    if (parts.size() == 1) return parts[0];
    Shape shape = parts[0].shape;
    int64_t channels = 0;
    for (const Value& part : parts) channels += part.shape.channels;
    shape.channels = static_cast<int>(std::min<double>(channels, most_values + 1));
    return emit(op::Concat{}, parts, shape);
}

Value Builder::slice(Value x, int first, int channels) {
    if (channels == x.shape.channels) return x;
    return emit(op::Slice{first}, {x}, {1, x.shape.height, x.shape.width, channels});
}

}  // namespace dusknet
