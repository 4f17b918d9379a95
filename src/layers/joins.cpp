// The sections that combine earlier layers.
#include <fmt/core.h>

#include <algorithm>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

// The outputs that the key lists, which must be as wide and high as each other.
std::vector<Value> maps_of_one_size(Section& section, Builder& net, std::string_view key) {
    const std::vector<int> layers = net.earlier_layers(key);
    const std::vector<Value> maps = net.earlier_outputs(key);
    const auto label = [&](size_t i) {
        const std::string& name = net.graph().layers[layers[i]].name;
        return fmt::format("layer {}{}", layers[i], name.empty() ? "" : " (" + name + ")");
    };
    const Shape first = maps[0].shape;
    for (size_t i = 0; i < maps.size(); ++i)
        if (maps[i].shape.width != first.width || maps[i].shape.height != first.height)
            section.reject(key, fmt::format("needs maps of one width and height, but {} is {} and {} is {}; check {}= "
                                            "and that the input's sides are multiples of the network's stride",
                                            label(0), to_string(first), label(i), to_string(maps[i].shape), key));
    net.layer().detail = *section.text(key);
    return maps;
}

Value single_layer(Section& section, Builder& net) {
    const std::vector<Value> maps = net.earlier_outputs("from");
    if (maps.size() != 1) section.reject("from", "takes one layer in from=");
    net.layer().detail = *section.text("from");
    return maps[0];
}

}  // namespace

// [route] joins channels. With groups=g it takes one of each source's g equal blocks.
Value route(Section& section, Builder& net) {
    std::vector<Value> parts = maps_of_one_size(section, net, "layers");
    const int groups = section.integer("groups", {.fallback = 1, .min = 1});
    const int group = section.integer("group_id", {.fallback = 0, .min = 0, .max = groups - 1});
    section.ignore({"stream", "wait_stream"});
    for (Value& part : parts) {
        if (part.shape.channels % groups != 0)
            section.reject("groups", fmt::format("groups={} does not divide {} channels", groups, part.shape.channels));
        const int channels = part.shape.channels / groups;
        part = net.slice(part, group * channels, channels);
    }
    return net.concat(parts);
}

// [scale_channels]: the previous layer, 1x1xC, multiplies the `from` layer. With scale_wh=1 it is WxHx1.
Value scale_channels(Section& section, Builder& net) {
    const Value gate = net.previous(), map = single_layer(section, net);
    const bool by_pixel = section.flag("scale_wh");
    const int channels = map.shape.channels;
    const Shape needed = by_pixel ? Shape{1, map.shape.height, map.shape.width, 1} : Shape{.channels = channels};
    if (gate.shape != needed)
        section.reject("from", fmt::format("scales a {} map, so the previous layer must be {}, not {}",
                                           to_string(map.shape), to_string(needed), to_string(gate.shape)));
    const Nonlinearity activation = read_activation(section, net);
    if (!by_pixel) return net.activate(net.emit(op::Scale{}, {map, gate}, map.shape), activation);
    const Value repeated =
        net.emit(op::Convolution{{}, 1, net.constant(std::vector(channels, 1.0F))}, {gate}, map.shape);
    return net.activate(net.emit(op::Multiply{}, {map, repeated}, map.shape), activation);
}

// [sam]: the previous layer times the `from` layer.
Value sam(Section& section, Builder& net) {
    const Value gate = net.previous(), map = single_layer(section, net);
    if (gate.shape != map.shape)
        section.reject("from", fmt::format("needs maps of one shape, but the previous layer is {} and from={} is {}",
                                           to_string(gate.shape), *section.text("from"), to_string(map.shape)));
    return net.activate(net.emit(op::Multiply{}, {map, gate}, map.shape), read_activation(section, net));
}

// [acw], adaptive channel weighting: X = concat(layers); out = X * logistic(W2 relu(W1 mean(X) + b1) + b2).
Value acw(Section& section, Builder& net) {
    const std::vector<Value> parts = maps_of_one_size(section, net, "layers");
    if (parts.size() < 2) section.reject("layers", "joins two or more layers, as in layers=rgb32,depth32");
    const Value joined = net.concat(parts);
    const int channels = joined.shape.channels;
    const int hidden = std::max(1, channels / section.integer("reduction", {.fallback = 16, .min = 1}));
    const op::Gate weights{net.parameter(Role::bias, hidden), net.kernel(hidden, 1, channels),
                           net.parameter(Role::bias, channels), net.kernel(channels, 1, hidden)};

    const Value means = net.emit(op::Average{.in_float = true}, {joined}, {.channels = channels});
    const Value gate = net.emit(weights, {means}, means.shape);
    return net.emit(op::Scale{}, {joined, gate}, joined.shape);
}

}  // namespace dusknet::layers
