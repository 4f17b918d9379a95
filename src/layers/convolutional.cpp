#include <fmt/core.h>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

Window read_window(Section& section) {
    Window window;
    window.size = section.integer("size", {.fallback = 1, .min = 1, .max = widest_window});
    const int stride = section.integer("stride", {.fallback = 1, .min = 1, .max = widest_window});
    window.stride_x = section.integer("stride_x", {.fallback = stride, .min = 1, .max = widest_window});
    window.stride_y = section.integer("stride_y", {.fallback = stride, .min = 1, .max = widest_window});
    const int dilation = section.integer("dilation", {.fallback = 1, .min = 1, .max = widest_window});
    window.dilation = window.size == 1 ? 1 : dilation;
    const int padding = section.integer("padding", {.fallback = 0, .min = 0, .max = widest_window});
    window.padding = (section.flag("pad") ? window.size / 2 : padding) * window.dilation;
    return window;
}

// Darknet leaves the dilation out of the size.
Shape output_shape(Section& section, Shape input, Window window, int filters) {
    const int reach = 2 * window.padding / window.dilation - window.size;
    if (input.width + reach < 0 || input.height + reach < 0)
        section.reject("size",
                       fmt::format("size={} does not fit its {} input; add pad=1, or enlarge the network's input",
                                   window.size, to_string(input)));
    return {1, (input.height + reach) / window.stride_y + 1, (input.width + reach) / window.stride_x + 1, filters};
}

}  // namespace

Activation read_activation(Section& section, Activation fallback) {
    return section.choice<Activation>("activation", fallback,
                                      {{"linear", {}},
                                       {"leaky", {Curve::rectifier, 0.1F}},
                                       {"relu", {Curve::rectifier, 0}},
                                       {"logistic", {Curve::logistic}},
                                       {"swish", {Curve::swish}},
                                       {"mish", {Curve::mish}}});
}

// [convolutional]: activation(batch_norm(conv(x))), or activation(conv(x) + bias).
Value convolutional(Section& section, Builder& net) {
    const Value x = net.previous();
    const int filters = section.integer("filters", {.fallback = 1, .min = 1, .max = 1 << 20});
    const int groups = section.integer("groups", {.fallback = 1, .min = 1});
    const Window window = read_window(section);
    const bool normalises = section.flag("batch_normalize");
    const Activation activation = read_activation(section, {Curve::logistic});
    net.refuse_switches({"xnor", "binary", "bin_output", "flipped", "antialiasing", "coordconv"});
    section.reject_unread_keys();  // first, since a misspelt key is the likeliest reason for shapes not to fit
    if (x.shape.channels % groups != 0 || filters % groups != 0)
        section.reject("groups", fmt::format("groups={} must divide both the input's {} channels and filters={}",
                                             groups, x.shape.channels, filters));
    const Shape shape = output_shape(section, x.shape, window, filters);
    net.layer().detail = fmt::format("{0}x{0}/{1}{2}{3} {4}", window.size, window.stride_x,
                                     groups > 1 ? fmt::format(" groups {}", groups) : "", normalises ? " bn" : "",
                                     section.text("activation").value_or("logistic"));

    // Parameters are declared in the weights file's order.
    const int bias = net.parameter(Role::bias, filters);
    op::BatchNorm norm{.shift = bias, .activation = activation};
    if (normalises) {
        norm.scale = net.parameter(Role::scale, filters);
        norm.mean = net.parameter(Role::mean, filters);
        norm.variance = net.parameter(Role::variance, filters);
    }
    const int kernel = net.kernel(filters, window.size, x.shape.channels / groups);
    const Value product =
        net.emit(op::Convolution{window, groups, kernel, normalises ? no_parameter : bias}, {x}, shape);
    return normalises ? net.emit(norm, {product}, shape) : net.activate(product, activation);
}

}  // namespace dusknet::layers
