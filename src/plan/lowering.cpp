#include "plan/lowering.h"

#include <algorithm>

namespace dusknet {

Lowering::Lowering(const Graph& graph, const PlanOptions& options)
    : graph(graph), options(options), nodes(graph.nodes.size()) {
    for (int array = 0; array < flat_array_count; ++array)
        floats(std::max(graph.flat_size(), Parameter::alignment), static_cast<Storage>(array));
    if (options.learning) plan.controls = floats(sizeof(Controls) / sizeof(float), Storage::kept);
}

View Lowering::map(Shape shape, Type type, Storage storage) {
    shape.batch = options.batch;
    return plan.add_buffer(shape, type, options.channel_alignment, storage);
}

View Lowering::floats(int count, Storage storage) {
    return plan.add_buffer({.channels = count}, Type::f32, Parameter::alignment, storage);
}

View Lowering::slice(const View& x, int first, int channels) {
    const View part = x.slice(first, channels);
    if (part.first_channel % options.channel_alignment == 0) return part;
    const View copy = like(part);
    emit(step::Copy{part, copy});
    return copy;
}

View Lowering::concat(const std::vector<View>& parts) {
    Shape shape = parts[0].shape;
    shape.channels = 0;
    for (const View& part : parts) shape.channels += part.shape.channels;
    const View whole = map(shape, parts[0].type);
    int first = 0;
    for (const View& part : parts) {
        emit(step::Copy{part, whole.slice(first, part.shape.channels)});
        first += part.shape.channels;
    }
    return whole;
}

View Lowering::parameter(int index, Storage array) const {
    if (index == no_parameter) return {};
    const Parameter& it = graph.parameters[index];
    return plan.buffers[static_cast<int>(array)].whole.slice(it.offset, it.count());
}

View Lowering::gradient(int index) const { return learns(index) ? parameter(index, Storage::gradients) : View{}; }

bool Lowering::learns(int index) const {
    if (index == no_parameter || !options.learning) return false;
    const Parameter& it = graph.parameters[index];
    return it.is_learned() && graph.layers[it.layer].rate > 0 && it.layer >= options.learning->paused_layers;
}

bool Lowering::drops_out(const Node& node) const {
    return options.learning && std::get<op::Dropout>(node.op).probability > 0 && graph.layers[node.layer].rate > 0;
}

bool Lowering::uses_batch_statistics(const Node& node) const {
    const bool has_statistics = graph.parameters[std::get<op::BatchNorm>(node.op).mean].is_stored();
    return options.learning && has_statistics && graph.layers[node.layer].rate > 0;
}

}  // namespace dusknet
