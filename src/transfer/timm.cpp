#include "transfer/timm.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "transfer/backbone.h"
#include "transfer/copier.h"

namespace dusknet {
namespace {

// Where a copy of the backbone begins. With a prefix, its layers go by name: conv1_1, or d_conv1_1 and so on.
struct Stream {
    int first_layer;
    std::optional<std::string> prefix;
};

class Importer {
public:
    Importer(const Path& file, const Model& model, Weights& weights, Account& account)
        : file_(file.string()),
          model_(model),
          graph_(model.graph),
          backbone_(read_backbone(file)),
          weights_(weights),
          account_(account) {}

    std::string run() {
        for (const Stream& stream : find_streams()) fill(stream);
        if (!lines_.empty())
            fail("{}: timm's {} was trained with other settings than this cfg has; put these lines in{}", model_.origin,
                 backbone_.title, cures());
        return backbone_.title;
    }

private:
    Copier new_copier() { return {backbone_.graph, backbone_.weights, graph_, weights_, account_}; }

    std::optional<int> convolution_after(int layer, const std::vector<bool>& in_stream) const {
        while (++layer < std::ssize(graph_.layers))
            if (in_stream[layer] && graph_.layers[layer].type == "convolutional" && has_weights(graph_, layer))
                return layer;
        return {};
    }

    std::vector<Stream> find_streams() {
        const std::string& first_name = backbone_.units[0].name;
        std::vector<Stream> streams;
        for (int layer = 0; layer < std::ssize(graph_.layers) && !first_name.empty(); ++layer)
            if (const std::string& name = graph_.layers[layer].name;
                name.ends_with(first_name) && has_weights(graph_, layer))
                streams.push_back({layer, name.substr(0, name.size() - first_name.size())});
        const auto first = convolution_after(-1, layers_fed_by(graph_, new_copier().shared_inputs()));
        if (!first) fail("{}: has no [convolutional] to take timm's {}", model_.origin, backbone_.title);
        if (streams.empty()) streams.push_back({*first});
        return streams;
    }

    void fill(const Stream& stream) {
        std::vector<int> inputs = graph_.inputs();
        std::erase_if(inputs, [&](int input) { return !layers_fed_by(graph_, {input})[stream.first_layer]; });
        for (const int input : inputs) check_input(graph_.nodes[input]);
        const std::vector<bool> in_stream = layers_fed_by(graph_, inputs);

        Copier copier = new_copier();
        int last = stream.first_layer - 1;
        const Backbone::Unit* skipped = nullptr;  // a stream may end early, but has no gaps
        for (const Backbone::Unit& unit : backbone_.units) {
            const auto named = stream.prefix ? find_layer(graph_, *stream.prefix + unit.name) : std::nullopt;
            const auto to = named ? named : convolution_after(last, in_stream);
            if (!to || account_.contains(*to)) continue;
            if (!named && stream.prefix && !graph_.layers[*to].name.empty()) {
                if (skipped == nullptr) skipped = &unit;
                continue;
            }
            if (skipped != nullptr)
                fail(
                    "{}: has no layer named {}{} for tensor \"{}\", though it has later layers of timm's {}; name it "
                    "so",
                    model_.origin, *stream.prefix, skipped->name, skipped->kernel, backbone_.title);
            const bool is_required = named || (!stream.prefix && !unit.is_optional);
            if (!is_required && activation_of(graph_, *to) != activation_of(backbone_.graph, unit.layer)) return;
            const auto misfit = copier.copy(*to, unit.layer, {unit.tensors});
            if (misfit && !is_required) return;
            if (misfit)
                fail("{} cannot take tensor \"{}\" of {}: {}; the cfg must follow timm's {}",
                     graph_.describe_layer(*to), unit.kernel, file_, *misfit, backbone_.title);
            check_activation(*to, unit);
            last = *to;
        }
    }

    // Depth, disparity and grey have no counterpart in ImageNet, so any scaling will do for them.
    void check_input(const Node& node) {
        const auto &ours = std::get<op::Input>(node.op), &theirs = std::get<op::Input>(backbone_.graph.nodes[0].op);
        if (!is_scaled_differently(ours, theirs)) return;
        auto& lines = lines_[node.layer];
        lines.insert(fmt::format("mean={}", fmt::join(theirs.mean, ",")));
        lines.insert(fmt::format("deviation={}", fmt::join(theirs.deviation, ",")));
    }

    void check_activation(int layer, const Backbone::Unit& unit) {
        const Activation ours = activation_of(graph_, layer), theirs = activation_of(backbone_.graph, unit.layer);
        const bool is_leaky = theirs.slope > 0 && !theirs.is_linear();
        if (ours == theirs) return;
        if (is_leaky && model_.leaky_slope != theirs.slope)
            lines_[-1].insert(fmt::format("leaky_slope={}", theirs.slope));
        if (!is_leaky || ours != Activation{Curve::rectifier, model_.leaky_slope})
            lines_[layer].insert(is_leaky             ? "activation=leaky"
                                 : theirs.is_linear() ? "activation=linear"
                                                      : "activation=relu");
    }

    std::string cures() const {
        std::string text;
        for (const auto& [layer, lines] : lines_)
            text += fmt::format("\n{}:\n  {}", layer < 0 ? "[net]" : graph_.describe_layer(layer),
                                fmt::join(lines, "\n  "));
        return text;
    }

    const std::string file_;
    const Model& model_;
    const Graph& graph_;
    const Backbone backbone_;
    Weights& weights_;
    Account& account_;
    std::map<int, std::set<std::string>> lines_;  // that the cfg lacks, by layer
};

}  // namespace

std::string import_timm(const Path& safetensors, const Model& model, Weights& weights, Account& account) {
    return Importer(safetensors, model, weights, account).run();
}

}  // namespace dusknet
