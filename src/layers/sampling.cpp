// The sections that pick, repeat or average values, and learn nothing.
#include <fmt/core.h>

#include "layers/sections.h"

namespace dusknet::layers {

Value upsample(Section& section, Builder& net) {
    const Value x = net.previous();
    const int stride = section.integer("stride", {.fallback = 2, .min = 1, .max = widest_window});
    const float scale = section.number("scale", {.fallback = 1});
    if (x.shape.width > longest_side || x.shape.height > longest_side)
        section.reject("stride", fmt::format("cannot enlarge a {} map further", to_string(x.shape)));
    net.layer().detail = fmt::format("x{}", stride);
    return net.emit(op::Upsample{stride, scale}, {x},
                    {1, x.shape.height * stride, x.shape.width * stride, x.shape.channels});
}

// Darknet's `padding` is the total of both sides, and `pad` has no effect.
Value maxpool(Section& section, Builder& net) {
    const Value x = net.previous();
    const int stride = section.integer("stride", {.fallback = 1, .min = 1, .max = widest_window});
    Window window;
    window.stride_x = section.integer("stride_x", {.fallback = stride, .min = 1, .max = widest_window});
    window.stride_y = section.integer("stride_y", {.fallback = stride, .min = 1, .max = widest_window});
    window.size = section.integer("size", {.fallback = stride, .min = 1, .max = widest_window});
    const int padding = section.integer("padding", {.fallback = window.size - 1, .min = 0, .max = 2 * window.size - 2});
    window.padding = padding / 2;
    section.ignore({"pad"});
    net.refuse_switches({"maxpool_depth", "antialiasing"});

    const int reach = padding - window.size;
    if (x.shape.width + reach < 0 || x.shape.height + reach < 0)
        section.reject("size",
                       fmt::format("size={} does not fit its {} input; raise padding, or enlarge the network's input",
                                   window.size, to_string(x.shape)));
    net.layer().detail = fmt::format("{0}x{0}/{1}", window.size, window.stride_x);
    return net.emit(op::MaxPool{window}, {x},
                    {1, (x.shape.height + reach) / window.stride_y + 1, (x.shape.width + reach) / window.stride_x + 1,
                     x.shape.channels});
}

Value avgpool(Section& /*section*/, Builder& net) {
    const Value x = net.previous();
    return net.emit(op::Average{.in_float = false}, {x}, {.channels = x.shape.channels});
}

Value dropout(Section& section, Builder& net) {
    const Value x = net.previous();
    float probability = 0;
    net.training_keys(
        {&section}, [&] { probability = section.number("probability", {.fallback = 0.2F, .min = 0, .max = 0.999F}); });
    net.refuse_in_training({"dropblock"});
    section.ignore({"dropblock_size_rel", "dropblock_size_abs"});
    net.layer().detail = fmt::format("{}", probability);
    const Value y = net.emit(op::Dropout{probability}, {x}, x.shape);
    // Darknet drops in place, so later routes to the previous layer see the dropped values.
    if (net.layer_index() > 0) net.graph().layers[net.layer_index() - 1].output = y.node;
    return y;
}

}  // namespace dusknet::layers
