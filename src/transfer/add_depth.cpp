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

// Beside a frozen model the stream has to find people alone, so it is people.cfg's, and can start from its weights.
constexpr Widths standalone = {16, 32, 64, 128, 160};
constexpr std::array<int, 5> standalone_blocks = {0, 1, 1, 2, 2};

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
    Writer(const Model& colour, const std::vector<Join>& joins, const Widths& widths, Colour mode)
        : colour_(colour), joins_(joins), widths_(widths), mode_(mode) {
        for (const Layer& layer : colour.graph.layers) names_.insert(layer.name);
    }

    Insertions write() {
        // After the backbone, so that partial weights files still fit, or after the whole of a frozen model.
        const bool is_frozen = mode_ == Colour::frozen;
        Insertion& stream = insertions_[is_frozen ? std::ssize(colour_.graph.layers) : joins_[0].layer];
        const std::string first = joins_[0].layer == 0 ? new_name("colour") : "";
        if (!first.empty()) add(stream, "input", first, "source=first\n");
        stream.text += "# ---- Depth stream ----\n\n";
        previous_ = stages_[{}] = new_name("depth");
        add(stream, "input", previous_, "source=depth\nencoding=hha\nchannels=3\n");
        for (const Join& join : joins_) grow_to(stream, join.sizes);

        for (const Join& join : joins_) {
            Insertion& gate = is_frozen ? stream : insertions_[join.layer];
            const long stride = std::lround(stride_after(join.sizes));
            const int reduction = std::clamp(join.shape.channels / 4, 1, 16);  // a lone hidden unit may never fire
            gate.text += fmt::format("# Depth joins colour at stride {}\n", stride);
            add(gate, "acw", new_name(fmt::format("joined{}", stride)),
                fmt::format("layers={},{}\nreduction={}\n", join.layer == 0 ? first : layer_before(join),
                            stages_.at(join.sizes), reduction));
            if (is_frozen) add_head(gate, join);
        }
        return insertions_;
    }

private:
    static int level_of(double stride) {
        return std::clamp<int>(std::lround(std::log2(stride)), 1, std::tuple_size_v<Widths>) - 1;
    }

    // Like the colour model's own at that scale.
    void add_head(Insertion& branch, const Join& join) {
        const Graph& graph = colour_.graph;
        const int head = join.layer + 1, width = std::min(widths_[level_of(stride_after(join.sizes))], 128);
        const std::string& type = graph.layers[head].type;
        if (type != "yolo" && type != "region")
            fail(
                "{}: -freeze needs [yolo] or [region] layers that each follow a convolution of their own, but {} comes "
                "after {}; leave out -freeze",
                colour_.origin, graph.describe_layer(head), graph.describe_layer(join.layer));
        for (int block = 0; block < 2; ++block) add_bottleneck(branch, width);
        add(branch, "convolutional", "",
            fmt::format("filters={}\nsize=1\nactivation={}\n", graph.nodes[graph.layers[head].output].shape.channels,
                        activation_of(graph, join.layer).curve == Curve::logistic ? "logistic" : "linear"));
        add(branch, type, "",
            keys_of(set_keys(colour_.text, {{head,
                                             {{"name", ""},
                                              {"learning_rate", ""},
                                              {"stopbackward", ""},
                                              {"onlyforward", ""},
                                              {"jitter", ".1"},
                                              {"resize", ""},
                                              {"random", ""}}}}),
                    head));
    }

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

    static void add_bottleneck(Insertion& insertion, int width) {
        convolve(insertion, "", width / 2, "size=1\n");
        convolve(insertion, "", width, "size=3\npad=1\n");
    }

    std::string new_name(const std::string& wanted) {
        std::string name = wanted;
        for (int i = 2; !names_.insert(name).second; ++i) name = fmt::format("{}_{}", wanted, i);
        return name;
    }

    std::string layer_before(const Join& join) const {
        const std::string& name = colour_.graph.layers[join.layer - 1].name;
        if (!name.empty()) return name;
        return mode_ == Colour::frozen || join.layer == joins_[0].layer ? std::to_string(join.layer - 1) : "-1";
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
        const int width = widths_[level_of(stride)];
        const int blocks = mode_ == Colour::frozen ? standalone_blocks[level_of(stride)] : 0;
        const bool is_widened = mode_ == Colour::learns && std::ranges::count(joins_, route, &Join::sizes) > 0;
        std::string name = new_name(fmt::format("depth{}", std::lround(stride)));
        const std::string first = is_widened || blocks > 0 ? new_name(name + "_in") : name;
        if (route.back().enlarges) {
            add(stream, "upsample", "", fmt::format("stride={}\n", route.back().stride_x));
            convolve(stream, first, width, "size=1\n");
        } else {
            convolve(stream, first, width, window_keys(route.back()));
        }
        for (int block = 1; block <= blocks; ++block) {
            add_bottleneck(stream, width);
            add(stream, "shortcut", block == blocks ? name : "", "from=-3\nactivation=linear\n");
        }
        if (is_widened) {  // a wider view, at little cost
            convolve(stream, new_name(name + "_wide"), width, fmt::format("groups={}\nsize=5\npad=1\n", width));
            convolve(stream, name, width, "size=1\n");
        }
        return name;
    }

    const Model& colour_;
    const std::vector<Join>& joins_;
    const Widths& widths_;
    Colour mode_;

    Insertions insertions_;
    std::set<std::string> names_;
    std::map<std::vector<Resizing>, std::string> stages_;
    std::string previous_;
};

// No colour layer learns or drops out, and training is a short run on scenes that are varied enough as they come.
std::string frozen_cfg(const Model& colour) {
    std::map<int, Settings> settings;
    settings[-1] = {{"batch", "16"}, {"subdivisions", "1"},   {"optimizer", "adamw"},  {"learning_rate", "0.002"},
                    {"B2", "0.99"},  {"decay", "0.03"},       {"clip_gradient", "20"}, {"burn_in", "50"},
                    {"power", "1"},  {"max_batches", "1200"}, {"policy", "cosine"},    {"ema_alpha", "0.995"},
                    {"hue", ".03"},  {"drop_stream", ".3"},   {"mosaic", ""},          {"angle", ""},
                    {"steps", ""},   {"scales", ""},          {"augment", ""},         {"expand", ""}};
    const Graph& graph = colour.graph;
    for (int layer = 0; layer < std::ssize(graph.layers); ++layer) {
        settings[layer] = {{"stopbackward", ""}};  // moot, since these layers never learn
        if (has_weights(graph, layer) || graph.layers[layer].type == "dropout")
            settings[layer].emplace_back("learning_rate", "0");
    }
    return set_keys(colour.text, settings);
}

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
                     const std::string& origin, uint64_t seed, Colour mode) {
    const bool is_frozen = mode == Colour::frozen;
    const std::vector<Join> joins = find_joins(colour, is_frozen ? Entry::last : Entry::first);
    const std::string text = is_frozen ? frozen_cfg(colour) : colour.text;
    TwoStreams result;
    Insertions insertions;

    for (const Widths& widths : is_frozen ? std::span(&standalone, 1) : std::span<const Widths>(choices)) {
        insertions = Writer(colour, joins, widths, mode).write();
        result.model = parse_model(insert_layers(text, insertions), origin);
        if (result.model.graph.flop() <= (1 + budget) * colour.graph.flop()) break;
    }

    const Graph& graph = result.model.graph;
    initialise(graph, result.weights, seed);
    Copier copier(colour.graph, weights, graph, result.weights, result.account);
    for (int layer = 0; layer < std::ssize(colour.graph.layers); ++layer) {
        if (!has_weights(colour.graph, layer))
            copier.pair(shifted(layer, insertions), layer);
        else if (const auto misfit = copier.copy(shifted(layer, insertions), layer, {weights_name, layer}))
            fail("{} does not survive the join: {}", colour.graph.describe_layer(layer), *misfit);
    }
    return result;
}

void start_depth_stream(TwoStreams& joined, const Model& donor, const Weights& weights,
                        const std::string& weights_name) {
    const Graph &source = donor.graph, &target = joined.model.graph;
    const auto first_layer = [](const Graph& graph) { return graph.nodes[graph.inputs().back()].layer + 1; };
    Copier copier(source, weights, target, joined.weights, joined.account);
    for (int from = first_layer(source), to = first_layer(target); source.layers[from].type == target.layers[to].type;
         ++from, ++to) {
        if (!has_weights(source, from))
            copier.pair(to, from);
        else if (copier.copy(to, from, {weights_name, from}))
            return;
    }
}

}  // namespace dusknet
