#include "graph/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/memory.h"
#include "core/parallel.h"
#include "core/random.h"

namespace dusknet {
namespace {

template <class Wanted>
std::vector<int> nodes_of(const Graph& graph) {
    std::vector<int> found;
    for (int i = 0; i < std::ssize(graph.nodes); ++i)
        if (std::holds_alternative<Wanted>(graph.nodes[i].op)) found.push_back(i);
    return found;
}

}  // namespace

std::vector<int> Graph::inputs() const { return nodes_of<op::Input>(*this); }
std::vector<int> Graph::heads() const { return nodes_of<op::Detect>(*this); }

std::vector<int> Graph::final_heads() const {
    std::vector<int> found = heads();
    if (!found.empty()) std::erase_if(found, [&, last = group(found.back())](int node) { return group(node) != last; });
    return found;
}

std::vector<InputSpec> Graph::input_specs() const {
    std::vector<InputSpec> specs;
    for (const int input : inputs()) specs.push_back(std::get<op::Input>(nodes[input].op).spec);
    return specs;
}

std::vector<int> Graph::outputs() const {
    std::vector<int> found = heads();
    for (int& node : found) node = nodes[node].inputs[0];
    const int last = layers.back().output;
    if (found.empty()) found.push_back(softmax() != nullptr ? nodes[last].inputs[0] : last);
    return found;
}

const Softmax* Graph::softmax() const {
    const auto* last = std::get_if<op::Classify>(&nodes[layers.back().output].op);
    return last != nullptr ? &last->rule : nullptr;
}

int Graph::flat_size() const {
    if (parameters.empty()) return 0;
    return round_up(parameters.back().offset + parameters.back().count(), Parameter::alignment);
}

int64_t Graph::learned_count() const {
    int64_t count = 0;
    for (const Parameter& parameter : parameters) count += parameter.is_learned() ? parameter.count() : 0;
    return count;
}

int64_t Graph::stored_count() const {
    int64_t count = 0;
    for (const Parameter& parameter : parameters) count += parameter.is_stored() ? parameter.count() : 0;
    return count;
}

double Graph::flop(const Node& node) const {
    const auto* convolution = std::get_if<op::Convolution>(&node.op);
    if (convolution != nullptr && parameters[convolution->kernel].role == Role::kernel)
        return 2.0 * parameters[convolution->kernel].count() * node.shape.area();
    if (const auto* gate = std::get_if<op::Gate>(&node.op))
        return 2.0 * parameters[gate->squeeze].count() + 2.0 * parameters[gate->excite].count();
    return 0;
}

double Graph::flop() const {
    double total = 0;
    for (const Node& node : nodes) total += flop(node);
    return total;
}

std::string Graph::describe_layer(int layer) const {
    const Layer& it = layers[layer];
    return fmt::format("layer {} ([{}]{}, {})", layer, it.type, it.name.empty() ? "" : " \"" + it.name + "\"",
                       it.place);
}

void initialise(const Graph& graph, Weights& weights, uint64_t seed, int first_layer) {
    require_memory(2 * sizeof(float) * graph.flat_size());  // here, and again in a back end or a file
    weights.resize(graph.flat_size());
    parallel_for(std::ssize(graph.parameters), [&](int64_t index) {
        const Parameter& parameter = graph.parameters[index];
        if (parameter.layer < first_layer && parameter.is_stored()) return;
        float* values = &weights[parameter.offset];
        Random random = Random(seed).fork(index);
        if (parameter.role == Role::kernel)
            std::generate_n(values, parameter.count(), [&] { return parameter.deviation * random.normal(); });
        else if (!parameter.start.empty())
            std::ranges::copy(parameter.start, values);
        else
            std::fill_n(values, parameter.count(), parameter.role == Role::scale || parameter.role == Role::variance);
    });
}

}  // namespace dusknet
