// [shortcut] adds layers to the previous one, over the channels and places that both have.
#include <fmt/core.h>

#include <algorithm>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

// The previous layer is input 0.
class Weighting {
public:
    Weighting(Section& section, Builder& net, int inputs, int channels) : net_(net) {
        const std::string_view kind = section.choice<std::string_view>(
            "weights_type", "", {{"none", ""}, {"per_feature", "all"}, {"per_layer", "all"}, {"per_channel", "each"}});
        const auto balance = section.choice<Balance>("weights_normalization", Balance::none,
                                                     {{"none", Balance::none},
                                                      {"relu", Balance::relu},
                                                      {"avg_relu", Balance::relu},
                                                      {"softmax", Balance::softmax}});
        if (kind.empty()) return;
        if (int64_t{inputs} * channels > 1 << 30) section.reject("from", "has too many inputs for weights_type");
        mixing_ = {inputs, kind == "each" ? channels : 1, balance};
        weights_ = net.parameter(Role::scale, inputs * mixing_.columns);
    }

    Value operator()(Value x, int input) const {
        if (weights_ == no_parameter) return x;
        const Value share = net_.emit(op::Share{weights_, mixing_, input}, {}, {.channels = x.shape.channels});
        return net_.emit(op::Scale{}, {x, share}, x.shape);
    }

private:
    Builder& net_;
    Mixing mixing_;
    int weights_ = no_parameter;
};

// Every so many pixels of the larger map, from its top left corner.
Remapping sampling(Section& section, Shape larger, Shape smaller) {
    const int step = larger.width / smaller.width;
    // Darknet takes a corner of the larger map when the step rounds down too far, which no network means.
    if (step < 2 || larger.width / step != smaller.width || larger.height / step != smaller.height)
        section.reject("from", fmt::format("needs maps of one width and height, or one a whole multiple of the other, "
                                           "but gets {} and {}; check from= and that the input's sides are multiples "
                                           "of the network's stride",
                                           to_string(larger), to_string(smaller)));
    smaller.channels = larger.channels;
    return {Move::window, larger, smaller, step};
}

Value add(Builder& net, Value a, Value b) { return net.emit(op::Add{}, {a, b}, a.shape); }

// alpha * mine + beta * theirs where they overlap, and mine elsewhere. Both have the same channels.
Value blend(Section& section, Builder& net, Value mine, Value theirs, float alpha, float beta) {
    if (theirs.shape.area() >= mine.shape.area()) {
        if (theirs.shape != mine.shape) theirs = net.remap(theirs, sampling(section, theirs.shape, mine.shape));
        mine = net.times(mine, alpha);
        return add(net, mine, net.times(theirs, beta));
    }
    const Remapping rule = sampling(section, mine.shape, theirs.shape);
    Value change = net.times(theirs, beta);
    if (alpha != 1) change = add(net, change, net.times(net.remap(mine, rule), alpha - 1));
    return add(net, mine, net.emit(op::Remap{rule, true}, {change}, mine.shape));
}

}  // namespace

Value shortcut(Section& section, Builder& net) {
    const Value previous = net.previous();
    const std::vector<Value> others = net.earlier_outputs("from");
    const int channels = previous.shape.channels;
    const float alpha = section.number("alpha", {.fallback = 1}), beta = section.number("beta", {.fallback = 1});
    if (others.size() > 1 && alpha != 1) section.reject("alpha", "alpha= needs a single layer in from=");
    const Weighting weigh(section, net, 1 + static_cast<int>(others.size()), channels);
    net.layer().detail = *section.text("from");

    Value sum = weigh(previous, 0);
    for (int i = 0; i < std::ssize(others); ++i) {
        const int common = std::min(channels, others[i].shape.channels);
        const Value mine = net.slice(sum, 0, common), theirs = weigh(net.slice(others[i], 0, common), i + 1);
        const Value added = blend(section, net, mine, theirs, alpha, beta);
        sum = common == channels ? added : net.concat({added, net.slice(sum, common, channels - common)});
    }
    return net.activate(sum, read_activation(section, net));
}

}  // namespace dusknet::layers
