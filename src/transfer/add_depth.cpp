#include "transfer/add_depth.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/error.h"
#include "layers/read_model.h"
#include "transfer/cfg_edit.h"
#include "transfer/copier.h"
#include "transfer/joins.h"

namespace dusknet {
namespace {

// The depth stream's channels at strides 2, 4, 8, 16, and 32 or more. The widest that fits the budget is used.
using Widths = std::array<int, 5>;
constexpr Widths choices[] = {{16, 32, 64, 128, 256}, {8, 16, 32, 64, 64}, {8, 16, 16, 32, 32},
                              {4, 8, 16, 32, 32},     {4, 8, 8, 16, 16},   {4, 4, 8, 8, 16}};
constexpr double budget = 0.125;  // of the colour model's arithmetic, with what the joins add

// The convolution with the smallest window that resizes as `step` does and skips no pixel.
std::string window_keys(const Resizing& step) {
    int size = std::max({3, step.stride_x, step.stride_y, -step.reach});
    size += (size + step.reach) % 2;
    const int padding = (size + step.reach) / 2;
    return fmt::format("size={}\n{}\n{}\n", size,
                       step.stride_x == step.stride_y
                           ? fmt::format("stride={}", step.stride_x)
                           : fmt::format("stride_x={}\nstride_y={}", step.stride_x, step.stride_y),
                       padding == size / 2 ? "pad=1" : fmt::format("padding={}", padding));
}

// Writes the new sections. The stream is a tree of stages, since the joins' routes share their beginnings.
class Writer {
public:
    Writer(const Model& colour, const std::vector<Join>& joins, const Widths& widths)
        : colour_(colour), joins_(joins), widths_(widths) {
        for (const Layer& layer : colour.graph.layers) names_.insert(layer.name);
    }

    Insertions write() {
        // After the backbone, so that partial weights files still fit.
        Insertion& stream = insertions_[joins_[0].layer];
        const std::string first = joins_[0].layer == 0 ? new_name("colour") : "";
        if (!first.empty()) add(stream, "input", first, "source=first\n");
        stream.text += "# ---- Depth stream ----\n\n";
        previous_ = stages_[{}] = new_name("depth");
        add(stream, "input", previous_, "source=depth\nencoding=hha\nchannels=3\n");
        for (const Join& join : joins_) grow_to(stream, join.sizes);

        for (const Join& join : joins_) {
            Insertion& gate = insertions_[join.layer];
            const long stride = std::lround(stride_after(join.sizes));
            const int reduction = std::clamp(join.shape.channels / 4, 1, 16);  // a lone hidden unit may never fire
            gate.text += fmt::format("# Depth joins colour at stride {}\n", stride);
            add(gate, "acw", new_name(fmt::format("joined{}", stride)),
                fmt::format("layers={},{}\nreduction={}\n", join.layer == 0 ? first : layer_before(join),
                            stages_.at(join.sizes), reduction));
        }
        return insertions_;
    }

private:
    static double stride_after(const std::vector<Resizing>& sizes) {
        double stride = 1;
        for (const Resizing& step : sizes) stride *= step.enlarges ? 1.0 / step.stride_x : step.stride_x;
        return stride;
    }

    static void add(Insertion& insertion, std::string_view type, const std::string& name, const std::string& keys) {
        insertion.text += fmt::format("[{}]\n{}{}\n", type, name.empty() ? "" : "name=" + name + "\n", keys);
        ++insertion.layers;
    }

    static void convolve(Insertion& insertion, const std::string& name, int filters, const std::string& window) {
        add(insertion, "convolutional", name,
            fmt::format("batch_normalize=1\nfilters={}\n{}activation=leaky\n", filters, window));
    }

    std::string new_name(const std::string& wanted) {
        std::string name = wanted;
        for (int i = 2; !names_.insert(name).second; ++i) name = fmt::format("{}_{}", wanted, i);
        return name;
    }

    std::string layer_before(const Join& join) const {
        const std::string& name = colour_.graph.layers[join.layer - 1].name;
        if (!name.empty()) return name;
        return join.layer == joins_[0].layer ? std::to_string(join.layer - 1) : "-1";
    }

    void grow_to(Insertion& stream, const std::vector<Resizing>& sizes) {
        std::vector<Resizing> route;
        for (const Resizing& step : sizes) {
            const std::string parent = stages_.at(route);
            route.push_back(step);
            if (stages_.contains(route)) continue;
            if (parent != previous_) add(stream, "route", "", fmt::format("layers={}\n", parent));
            previous_ = stages_[route] = add_stage(stream, route);
        }
    }

    // Gives the name of its last layer.
    std::string add_stage(Insertion& stream, const std::vector<Resizing>& route) {
        const double stride = stride_after(route);
        const int width = widths_[std::clamp<long>(std::lround(std::log2(stride)), 1, std::ssize(widths_)) - 1];
        const bool is_joined = std::ranges::count(joins_, route, &Join::sizes) > 0;
        std::string name = new_name(fmt::format("depth{}", std::lround(stride)));
        const std::string first = is_joined ? new_name(name + "_in") : name;
        if (route.back().enlarges) {
            add(stream, "upsample", "", fmt::format("stride={}\n", route.back().stride_x));
            convolve(stream, first, width, "size=1\n");
        } else {
            convolve(stream, first, width, window_keys(route.back()));
        }
        if (is_joined) {  // a wider view, at little cost
            convolve(stream, new_name(name + "_wide"), width, fmt::format("groups={}\nsize=5\npad=1\n", width));
            convolve(stream, name, width, "size=1\n");
        }
        return name;
    }

    const Model& colour_;
    const std::vector<Join>& joins_;
    const Widths& widths_;
    Insertions insertions_;
    std::set<std::string> names_;
    std::map<std::vector<Resizing>, std::string> stages_;
    std::string previous_;
};

}  // namespace

void require_colour_detector(const Model& model) {
    model.require_detector();
    for (const int input : model.graph.inputs()) {
        const Node& node = model.graph.nodes[input];
        if (std::get<op::Input>(node.op).spec.source != Source::colour)
            fail("{}: {} already reads something other than colour; add_depth takes a colour detector", model.origin,
                 node.layer < 0 ? "[net]" : model.graph.describe_layer(node.layer));
    }
}

TwoStreams add_depth(const Model& colour, const Weights& weights, const std::string& weights_name,
                     const std::string& origin, uint64_t seed) {
    const std::vector<Join> joins = find_joins(colour);
    TwoStreams result;
    Insertions insertions;
    for (const Widths& widths : choices) {
        insertions = Writer(colour, joins, widths).write();
        result.model = parse_model(insert_layers(colour.text, insertions), origin);
        if (result.model.graph.flop() <= (1 + budget) * colour.graph.flop()) break;
    }

    initialise(result.model.graph, result.weights, seed);
    Copier copier(colour.graph, weights, result.model.graph, result.weights, result.account);
    for (int layer = 0; layer < std::ssize(colour.graph.layers); ++layer) {
        if (!has_weights(colour.graph, layer))
            copier.pair(shifted(layer, insertions), layer);
        else if (const auto misfit = copier.copy(shifted(layer, insertions), layer, {weights_name, layer}))
            fail("{} does not survive the join: {}", colour.graph.describe_layer(layer), *misfit);
    }
    return result;
}

}  // namespace dusknet
