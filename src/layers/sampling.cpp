// The sections that pick, repeat, average or rescale one layer's values.
#include <fmt/core.h>

#include <cmath>

#include "layers/sections.h"

namespace dusknet::layers {

namespace {

// A transposed convolution of each channel by a fixed tent: taps 1/4, 3/4, 3/4, 1/4 at stride 2.
// like= crops the bottom and the right to another layer's size.
Value upsample_bilinear(Section& section, Builder& net, Value x, int stride, float scale) {
    Shape shape{1, x.shape.height * stride, x.shape.width * stride, x.shape.channels};
    if (section.has("like")) {
        const Shape other = net.earlier_outputs("like")[0].shape;
        if (divide_up(other.width, stride) != x.shape.width || divide_up(other.height, stride) != x.shape.height)
            section.reject("like", fmt::format("gives {}, which is not a crop away from like='s {}", to_string(shape),
                                               to_string(other)));
        shape = {1, other.height, other.width, shape.channels};
    }
    const int size = 2 * stride - stride % 2;
    if (shape.channels > most_small_values / (size * size))
        section.reject("mode",
                       fmt::format("needs {0}x{0} taps for each of {1} channels, past the limit of {2} constants", size,
                                   shape.channels, most_small_values));
    const auto tent = [&](int tap) { return 1 - std::abs(tap - (size - 1) / 2.0F) / stride; };
    std::vector<float> taps(shape.channels * size * size);
    for (int i = 0; i < std::ssize(taps); ++i) taps[i] = scale * tent(i % size) * tent(i / size % size);
    return net.emit(
        op::Convolution{
            {size, stride, stride, stride / 2}, shape.channels, net.constant(std::move(taps)), no_parameter, true},
        {x}, shape);
}

// A negative stride.
Value sum_blocks(Section& section, Builder& net, Value x, int size, float scale) {
    if (x.shape.width % size != 0 || x.shape.height % size != 0)
        section.reject("stride", fmt::format("stride=-{0} sums {0}x{0} blocks, which do not fill its {1} input", size,
                                             to_string(x.shape)));
    net.layer().detail = fmt::format("/{}", size);
    return net.emit(op::SumBlocks{size, scale}, {x},
                    {1, x.shape.height / size, x.shape.width / size, x.shape.channels});
}

// Darknet's `padding` is the total of both sides, and `pad` has no effect.
template <class Pool>
Value pool(Section& section, Builder& net) {
    const Value x = net.previous();
    const int stride = section.integer("stride", {.fallback = 1, .min = 1, .max = widest_window});
    Window window;
    window.stride_x = section.integer("stride_x", {.fallback = stride, .min = 1, .max = widest_window});
    window.stride_y = section.integer("stride_y", {.fallback = stride, .min = 1, .max = widest_window});
    window.size = section.integer("size", {.fallback = stride, .min = 1, .max = widest_window});
    const int padding = section.integer("padding", {.fallback = window.size - 1, .min = 0, .max = 2 * window.size - 2});
    window.padding = padding / 2;
    section.ignore({"pad"});
    net.refuse_switches({"maxpool_depth", "maxpool_zero_nonmax", "antialiasing"});

    const int reach = padding - window.size;
    if (x.shape.width + reach < 0 || x.shape.height + reach < 0)
        section.reject("size",
                       fmt::format("size={} does not fit its {} input; raise padding, or enlarge the network's input",
                                   window.size, to_string(x.shape)));
    net.layer().detail = fmt::format("{0}x{0}/{1}", window.size, window.stride_x);
    return net.emit(Pool{window}, {x},
                    {1, (x.shape.height + reach) / window.stride_y + 1, (x.shape.width + reach) / window.stride_x + 1,
                     x.shape.channels});
}

}  // namespace

Value upsample(Section& section, Builder& net) {
    const Value x = net.previous();
    const int stride = section.integer("stride", {.fallback = 2, .min = -widest_window, .max = widest_window});
    const float scale = section.number("scale", {.fallback = 1});
    if (stride == 0) section.reject("stride", "stride=0 leaves nothing; 2 doubles the size and -2 halves it");
    if (stride < 0) return sum_blocks(section, net, x, -stride, scale);
    if (x.shape.width > longest_side || x.shape.height > longest_side)
        section.reject("stride", fmt::format("cannot enlarge a {} map further", to_string(x.shape)));
    const bool is_bilinear = section.choice<bool>("mode", false, {{"nearest", false}, {"bilinear", true}});
    net.layer().detail = fmt::format("x{}{}", stride, is_bilinear ? " bilinear" : "");
    if (is_bilinear && stride > 32) section.reject("stride", "stride is at most 32 with mode=bilinear");
    if (is_bilinear) return upsample_bilinear(section, net, x, stride, scale);
    if (section.has("like")) section.reject("like", "like= needs mode=bilinear");
    return net.emit(op::Upsample{stride, scale}, {x},
                    {1, x.shape.height * stride, x.shape.width * stride, x.shape.channels});
}

Value maxpool(Section& section, Builder& net) { return pool<op::MaxPool>(section, net); }
Value local_avgpool(Section& section, Builder& net) { return pool<op::LocalAverage>(section, net); }

Value avgpool(Section& /*section*/, Builder& net) {
    const Value x = net.previous();
    return net.emit(op::Average{.in_float = false}, {x}, {.channels = x.shape.channels});
}

// [l2norm]: each pixel's channels over their 2-norm, times a learned scale for each channel.
Value l2norm(Section& section, Builder& net) {
    const Value x = net.previous();
    const int channels = x.shape.channels, scale = net.parameter(Role::scale, channels);
    net.graph().parameters[scale].start.assign(channels, section.number("scale", {.fallback = 20}));
    return net.emit(op::Convolution{{}, channels, scale}, {net.emit(op::UnitLength{}, {x}, x.shape)}, x.shape);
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
