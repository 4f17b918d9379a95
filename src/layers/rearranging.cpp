// The sections that move values about.
#include <fmt/core.h>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

// Returns the stride, and the shape after it.
std::pair<int, Shape> read_blocks(Section& section, Builder& net, Shape input) {
    const int stride = section.integer("stride", {.fallback = 1, .min = 1, .max = widest_window});
    net.refuse_switches({"reverse", "flatten"});
    if (input.width % stride != 0 || input.height % stride != 0)
        section.reject("stride", fmt::format("stride={} does not divide its {} input; make the network's sides "
                                             "multiples of its stride",
                                             stride, to_string(input)));
    net.layer().detail = fmt::format("/{}", stride);
    return {stride, {1, input.height / stride, input.width / stride, input.channels * stride * stride}};
}

}  // namespace

Value flatten(Builder& net, Value x, int extra) {
    if (x.shape.area() == 1 && extra == 0) return x;
    return net.remap(x, {Move::blocks, x.shape, {.channels = static_cast<int>(x.shape.count()) + extra}, 1, x.shape});
}

// [reorg3d]: each stride x stride block of pixels becomes one pixel.
Value reorg3d(Section& section, Builder& net) {
    const Value x = net.previous();
    const auto [stride, shape] = read_blocks(section, net, x.shape);
    return net.remap(x, {Move::blocks, x.shape, shape, stride, shape});
}

// [reorg]: YOLOv2's, which does the same with the two shapes mixed up. extra= flattens, and appends so many zeros.
Value reorg(Section& section, Builder& net) {
    const Value x = net.previous();
    const auto [stride, shape] = read_blocks(section, net, x.shape);
    if (const int extra = section.integer("extra", {.fallback = 0, .min = 0, .max = 1 << 20}); extra > 0)
        return flatten(net, x, extra);
    if (x.shape.channels % (stride * stride) != 0)
        section.reject("stride", fmt::format("stride={} needs a multiple of {} channels, but gets {}; [reorg3d] takes "
                                             "any number",
                                             stride, stride * stride, x.shape.channels));
    return net.remap(x, {Move::blocks, x.shape, shape, stride, x.shape});
}

// [crop]: from the centre, or at random in training, and then 2x - 1.
Value crop(Section& section, Builder& net) {
    const Value x = net.previous();
    Remapping rule{Move::window, x.shape, x.shape};
    rule.to.width = section.integer("crop_width", {.fallback = 1, .min = 1, .max = x.shape.width});
    rule.to.height = section.integer("crop_height", {.fallback = 1, .min = 1, .max = x.shape.height});
    rule.left = (x.shape.width - rule.to.width) / 2;
    rule.top = (x.shape.height - rule.to.height) / 2;
    rule.wanders = true;
    net.training_keys({&section}, [&] { rule.flips = section.flag("flip"); });
    section.ignore({"angle", "saturation", "exposure", "shift"});  // as Darknet does on a CPU; [net] has its own
    const Value part = net.remap(x, rule);
    if (section.flag("noadjust")) return part;
    return net.rescale(part, std::vector(x.shape.channels, 0.5F), std::vector(x.shape.channels, 2.0F));
}

}  // namespace dusknet::layers
