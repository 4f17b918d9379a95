#include "detect/features.h"

#include <algorithm>
#include <climits>
#include <set>

namespace dusknet {
namespace {

// A plan keeps the inputs of the last group of detection nodes, and computes only what they need.
Graph with_outputs(Graph graph, std::span<const int> nodes) {
    for (const int node : nodes) {
        const Node probe{op::Detect{.group = INT_MAX}, {node}, graph.nodes[node].shape, graph.nodes[node].layer};
        graph.nodes.push_back(probe);
    }
    return graph;
}

// For each node, the sources of the inputs that it is computed from.
std::vector<std::set<Source>> sources_of(const Graph& graph) {
    std::vector<std::set<Source>> sources(graph.nodes.size());
    for (size_t i = 0; i < sources.size(); ++i) {
        if (const auto* input = std::get_if<op::Input>(&graph.nodes[i].op)) sources[i] = {input->spec.source};
        for (const int input : graph.nodes[i].inputs) sources[i].insert(sources[input].begin(), sources[input].end());
    }
    return sources;
}

}  // namespace

std::vector<Image<float>> read_maps(Backend& backend, const Model& model, const Weights& weights, const Frame& frame,
                                    const DetectSettings& settings, std::span<const int> nodes) {
    const Graph graph = with_outputs(model.graph, nodes);
    ParameterStore parameters(backend, graph, weights);
    Inference inference(graph, parameters, plan_options(backend.traits(), 1));
    const FrameView frames[] = {frame};
    do {
        const auto encoder = backend.make_encoder(network_inputs(graph, inference.executor().plan()));
        encode_blanked(dynamic_cast<ViewEncoder&>(*encoder), frames,
                       settings.letterbox || model.letterbox ? Fit::letterbox : Fit::stretch, settings.blank);
        inference.executor().run();
    } while (inference.widen_after_overflow());

    std::vector<Image<float>> maps;
    for (const View& view : inference.executor().plan().outputs)
        maps.emplace_back(view.shape.width, view.shape.height, view.shape.channels).pixels =
            inference.executor().read(view);
    return maps;
}

std::vector<GatedJoin> gated_joins(const Graph& graph) {
    const std::vector<std::set<Source>> sources = sources_of(graph);
    const Source first = graph.input_specs()[0].source;
    std::vector<GatedJoin> joins;
    for (const Node& node : graph.nodes) {
        if (!std::holds_alternative<op::Scale>(node.op)) continue;
        const Node& joined = graph.nodes[node.inputs[0]];
        std::set<Source> others = sources[node.inputs[0]];
        if (!std::holds_alternative<op::Concat>(joined.op) || others.erase(first) == 0 || others.empty()) continue;

        const auto lacks_first = [&](int part) { return !sources[part].contains(first); };
        const bool has_pure_second = std::ranges::any_of(joined.inputs, lacks_first);
        GatedJoin join{node.layer, node.inputs[1], node.shape, first, *others.begin()};
        for (const int part : joined.inputs)
            join.is_second.insert(join.is_second.end(), graph.nodes[part].shape.channels,
                                  has_pure_second ? lacks_first(part) : sources[part].size() > 1);
        if (std::ranges::count(join.is_second, false) > 0) joins.push_back(std::move(join));
    }
    return joins;
}

GateShare gate_share(const GatedJoin& join, std::span<const float> gates) {
    double sums[2] = {}, counts[2] = {};
    for (size_t channel = 0; channel < gates.size(); ++channel) {
        const int side = join.is_second[channel] ? 1 : 0;
        sums[side] += gates[channel];
        ++counts[side];
    }
    return {sums[0] / counts[0], sums[1] / counts[1]};
}

}  // namespace dusknet
