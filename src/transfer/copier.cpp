#include "transfer/copier.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

namespace dusknet {
namespace {

template <class Wanted>
bool is(const Node& node) {
    return std::holds_alternative<Wanted>(node.op);
}

// Other sections emit convolutions too, but theirs keep the channels apart.
bool is_convolutional(const Graph& graph, const Node& node) {
    return is<op::Convolution>(node) && node.layer >= 0 && graph.layers[node.layer].type == "convolutional";
}

const Node* convolution_of(const Graph& graph, int layer) {
    const auto node = std::ranges::find_if(
        graph.nodes, [&](const Node& it) { return it.layer == layer && is_convolutional(graph, it); });
    return node == graph.nodes.end() ? nullptr : &*node;
}

bool is_encoded_differently(const InputSpec& a, const InputSpec& b) {
    const auto encoding = [](const InputSpec& it) {
        return std::tie(it.encoding, it.min_depth, it.max_depth, it.max_disparity);
    };
    return a.source == b.source && encoding(a) != encoding(b);
}

// All that must be equal for a copy, in words.
std::string form_of(const Graph& graph, int layer) {
    const auto parameters = stored_parameters(graph, layer);
    const Node* node = convolution_of(graph, layer);
    if (node == nullptr) {
        std::vector<int> counts;
        counts.reserve(parameters.size());
        for (const Parameter* it : parameters) counts.push_back(it->count());
        return fmt::format("[{}] with {} weights", graph.layers[layer].type, fmt::join(counts, " + "));
    }
    const auto& convolution = std::get<op::Convolution>(node->op);
    return fmt::format("filters={} size={}{}{}", node->shape.channels, convolution.window.size,
                       convolution.groups > 1 ? fmt::format(" groups={}", convolution.groups) : "",
                       convolution.bias == no_parameter ? " batch_normalize=1" : "");
}

}  // namespace

std::vector<const Parameter*> stored_parameters(const Graph& graph, int layer) {
    std::vector<const Parameter*> found;
    for (const Parameter& it : graph.parameters)
        if (it.layer == layer && it.is_stored()) found.push_back(&it);
    return found;
}

bool has_weights(const Graph& graph, int layer) { return !stored_parameters(graph, layer).empty(); }

Activation activation_of(const Graph& graph, int layer) {
    for (const Node& node : graph.nodes) {
        if (node.layer != layer) continue;
        if (const auto* norm = std::get_if<op::BatchNorm>(&node.op)) return norm->activation;
        if (const auto* activate = std::get_if<op::Activate>(&node.op)) return activate->activation;
    }
    return {};
}

bool is_scaled_differently(const op::Input& a, const op::Input& b) {
    if (a.spec.source != b.spec.source || a.spec.channels != b.spec.channels) return false;
    const auto differ = [&](const std::vector<float>& x, const std::vector<float>& y, float usual) {
        for (int i = 0; i < a.spec.channels; ++i)
            if (std::abs((x.empty() ? usual : x[i]) - (y.empty() ? usual : y[i])) > 1e-4F) return true;
        return false;
    };
    return differ(a.mean, b.mean, 0) || differ(a.deviation, b.deviation, 1);
}

std::optional<int> find_layer(const Graph& graph, std::string_view name) {
    const auto layer = std::ranges::find(graph.layers, name, &Layer::name);
    if (name.empty() || layer == graph.layers.end()) return {};
    return layer - graph.layers.begin();
}

std::vector<bool> layers_fed_by(const Graph& graph, const std::vector<int>& nodes) {
    std::vector<bool> fed(graph.nodes.size()), layers;
    for (const int node : nodes) fed[node] = true;
    for (size_t node = 0; node < fed.size(); ++node)
        for (const int input : graph.nodes[node].inputs) fed[node] = fed[node] || fed[input];
    layers.reserve(graph.layers.size());
    for (const Layer& layer : graph.layers) layers.push_back(fed[layer.output]);
    return layers;
}

// One channel of a convolution's input, followed back to the layer that makes it.
struct Copier::Channel {
    int layer, index;
    const op::Input* input;  // if that is what the layer is
    std::string detours;     // pooling and sums on the way, which tell two routes from one layer apart
    std::vector<int> gates;  // the nodes of the new [acw]s on the way
};

// A channel of the new kernel is `factor` times the sum of `count` old ones.
struct Copier::Blend {
    int first = 0, count = 0;
    float factor = 1;
};

Copier::Copier(const Graph& source, const Weights& source_weights, const Graph& target, Weights& weights,
               Account& account)
    : source_(source), target_(target), source_weights_(source_weights), weights_(weights), account_(account) {
    pair_inputs();
}

// Inputs of one kind go together. If there are none, the first two do: colour weights may start a depth network.
void Copier::pair_inputs() {
    const auto kind = [](const Node& node) { return std::get<op::Input>(node.op).spec.source; };
    std::vector<int> unpaired = source_.inputs();
    for (const int input : target_.inputs()) {
        const auto partner =
            std::ranges::find(unpaired, kind(target_.nodes[input]), [&](int it) { return kind(source_.nodes[it]); });
        if (partner == unpaired.end()) continue;
        source_of_[target_.nodes[input].layer] = source_.nodes[*partner].layer;
        shared_inputs_.push_back(input);
        unpaired.erase(partner);
    }
    if (!shared_inputs_.empty()) return;
    source_of_[-1] = -1;
    shared_inputs_.push_back(0);
}

bool Copier::is_copied(const Graph& graph, int layer) const {
    if (&graph == &target_) return source_of_.contains(layer);
    return std::ranges::any_of(source_of_, [&](const auto& pair) { return pair.second == layer; });
}

std::vector<Copier::Channel> Copier::trace(const Graph& graph, int node) const {
    std::vector<Channel> channels(graph.nodes[node].shape.channels);
    for (int i = 0; i < std::ssize(channels); ++i) {
        Channel& channel = channels[i];
        channel.index = i;
        const Node* at = &graph.nodes[node];
        while (!is<op::Input>(*at) && !is_convolutional(graph, *at)) {
            if (at->layer >= 0 && graph.layers[at->layer].type == "connected") break;
            auto input = at->inputs.begin();
            if (is<op::Scale>(*at) && is<op::Gate>(graph.nodes[at->inputs[1]])) {
                if (is_copied(graph, at->layer)) break;
                channel.gates.push_back(at->inputs[1]);
            }
            if (is<op::Concat>(*at))
                while (channel.index >= graph.nodes[*input].shape.channels)
                    channel.index -= graph.nodes[*input++].shape.channels;
            if (const auto* slice = std::get_if<op::Slice>(&at->op)) channel.index += slice->first_channel;
            if (const auto* pool = std::get_if<op::MaxPool>(&at->op))
                channel.detours += fmt::format("{},", pool->window.size);
            if (const auto* pool = std::get_if<op::LocalAverage>(&at->op))
                channel.detours += fmt::format("a{},", pool->window.size);
            if (const auto* remap = std::get_if<op::Remap>(&at->op);
                remap != nullptr && remap->rule.move == Move::blocks) {
                channel.detours += fmt::format("r{},", channel.index / remap->rule.from.channels);
                channel.index %= remap->rule.from.channels;
            }
            if (is<op::Add>(*at)) channel.detours += '+';
            if (is<op::Multiply>(*at)) channel.detours += '*';
            at = &graph.nodes[*input];
        }
        channel.layer = at->layer;
        channel.input = std::get_if<op::Input>(&at->op);
    }
    return channels;
}

// Empty if the old channels cannot all be placed.
std::vector<Copier::Blend> Copier::match(const std::vector<Channel>& channels, const std::vector<Channel>& old) const {
    const int count = static_cast<int>(channels.size()), old_count = static_cast<int>(old.size());
    const auto is_one_input = [](const std::vector<Channel>& all) {
        return std::ranges::all_of(all,
                                   [&](const Channel& it) { return it.input != nullptr && it.layer == all[0].layer; });
    };
    const bool is_first_layer = is_one_input(channels) && is_one_input(old);
    // Either way the response to a grey image stays the same.
    if (is_first_layer && count == 1) return {{0, old_count}};
    if (is_first_layer && old_count == 1) return std::vector<Blend>(count, {0, 1, 1.0F / static_cast<float>(count)});

    std::multimap<std::tuple<int, int, std::string>, int> unplaced;
    for (int i = 0; i < old_count; ++i) unplaced.insert({{old[i].layer, old[i].index, old[i].detours}, i});
    std::vector<Blend> blends(count);
    for (int i = 0; i < count; ++i) {
        const auto layer = source_of_.find(channels[i].layer);
        if (layer == source_of_.end()) continue;
        const auto [same, end] = unplaced.equal_range({layer->second, channels[i].index, channels[i].detours});
        if (same == end) continue;
        blends[i] = {same->second, 1};
        unplaced.erase(same);
    }
    if (unplaced.empty()) return blends;
    if (count != old_count && !(is_first_layer && count > old_count)) return {};
    for (int i = 0; i < count; ++i) blends[i] = {i, i < old_count ? 1 : 0};
    return blends;
}

std::optional<std::string> Copier::copy_kernel(const Node& to, const Node& from, std::vector<std::string>& remarks) {
    const auto& convolution = std::get<op::Convolution>(to.op);
    const std::vector<Channel> channels = trace(target_, to.inputs[0]), old = trace(source_, from.inputs[0]);
    std::vector<Blend> blends = match(channels, old);
    if (convolution.groups > 1) {  // a channel cannot move to another group
        blends.resize(channels.size() == old.size() ? old.size() : 0);
        for (int i = 0; i < std::ssize(blends); ++i) blends[i] = {i, 1};
    }
    if (blends.empty())
        return fmt::format("it reads {} channels, not {}{}", channels.size(), old.size(),
                           channels.size() > old.size() && convolution.groups == 1
                               ? ", and the old ones do not all come from copied layers"
                               : "");

    if (channels[0].input != nullptr && old[0].input != nullptr) {
        if (is_scaled_differently(*channels[0].input, *old[0].input))
            remarks.emplace_back("trained with another mean= or deviation=");
        if (is_encoded_differently(channels[0].input->spec, old[0].input->spec))
            remarks.emplace_back("trained with another encoding or range");
    }
    if (blends[0].count > 1) remarks.push_back(fmt::format("summed over its {} input channels", old.size()));
    if (blends[0].factor != 1) remarks.push_back(fmt::format("divided among {} input channels", channels.size()));
    if (const auto added = std::ranges::count(blends, 0, &Blend::count); added > 0)
        remarks.push_back(fmt::format("zeros for {} new input channel{}", added, added > 1 ? "s" : ""));
    std::set<int> gates;
    for (size_t i = 0; i < blends.size(); ++i) {
        if (blends[i].count == 0) continue;
        blends[i].factor *= std::exp2(static_cast<float>(channels[i].gates.size()));
        gates.insert(channels[i].gates.begin(), channels[i].gates.end());
    }
    for (const int gate : gates) open_halfway(gate);
    if (!gates.empty()) remarks.emplace_back("doubled behind a new [acw]");

    const Parameter &kernel = target_.parameters[convolution.kernel],
                    &old_kernel = source_.parameters[std::get<op::Convolution>(from.op).kernel];
    const int width = kernel.shape.channels, old_width = old_kernel.shape.channels;
    const int64_t rows = kernel.shape.pixels(), rows_per_group = rows / convolution.groups;
    for (int64_t row = 0; row < rows; ++row) {  // one tap of one filter
        const int first_channel = static_cast<int>(row / rows_per_group) * width;
        for (int channel = 0; channel < width; ++channel) {
            const auto [first, count, factor] = blends[first_channel + channel];
            const float* terms =
                &source_weights_[old_kernel.offset + row * old_width + (count > 0 ? first - first_channel : 0)];
            weights_[kernel.offset + row * width + channel] =
                count == 0 ? 0 : factor * std::accumulate(terms + 1, terms + count, terms[0]);
        }
    }
    return {};
}

// logistic(0) halves every channel, whatever the image. The first kernel stays random, so that the gate can learn.
void Copier::open_halfway(int gate) {
    const auto& weights = std::get<op::Gate>(target_.nodes[gate].op);
    for (const int index : {weights.excite, weights.excite_bias})
        std::fill_n(&weights_[target_.parameters[index].offset], target_.parameters[index].count(), 0);
    account_[target_.nodes[gate].layer] = {.remark = "a new [acw], with its gate at 1/2"};
}

std::optional<std::string> Copier::copy(int to, int from, const Provenance& provenance) {
    const std::string form = form_of(target_, to), old_form = form_of(source_, from);
    if (form != old_form) return fmt::format("it has {}, not {}", form, old_form);
    const Node* convolution = convolution_of(target_, to);
    std::vector<std::string> remarks;
    if (convolution != nullptr)
        if (auto misfit = copy_kernel(*convolution, *convolution_of(source_, from), remarks)) return misfit;

    const auto parameters = stored_parameters(target_, to), old = stored_parameters(source_, from);
    for (size_t i = 0; i < parameters.size(); ++i)
        if (convolution == nullptr || parameters[i]->role != Role::kernel)
            std::copy_n(&source_weights_[old[i]->offset], old[i]->count(), &weights_[parameters[i]->offset]);
    if (activation_of(target_, to) != activation_of(source_, from))
        remarks.emplace_back("trained with another activation= or leaky_slope=");
    pair(to, from);
    account_[to] = {provenance.source, provenance.layer, fmt::format("{}", fmt::join(remarks, "; "))};
    return {};
}

}  // namespace dusknet
