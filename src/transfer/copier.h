// Copies layers from one network to another, so that a network that has gained inputs computes what it did without.
#pragma once
#include <optional>
#include <string_view>

#include "transfer/account.h"

namespace dusknet {

// What a weights file holds for the layer, in order.
std::vector<const Parameter*> stored_parameters(const Graph& graph, int layer);
bool has_weights(const Graph& graph, int layer);
Activation activation_of(const Graph& graph, int layer);
std::optional<int> find_layer(const Graph& graph, std::string_view name);

// Whether two inputs of one kind and size differ in mean= or deviation=.
bool is_scaled_differently(const op::Input& a, const op::Input& b);

// For each layer, whether any of these nodes reaches its output.
std::vector<bool> layers_fed_by(const Graph& graph, const std::vector<int>& nodes);

// Layers are copied in the target's order, since a convolution's channels are told apart by the copies before it.
class Copier {
public:
    Copier(const Graph& source, const Weights& source_weights, const Graph& target, Weights& weights, Account& account);

    // The target's input nodes that stand for one of the source's.
    const std::vector<int>& shared_inputs() const { return shared_inputs_; }

    // Says that one layer without weights stands for another, as a convolution with share= may.
    void pair(int to, int from) { source_of_[to] = from; }

    // Copies layer `from` to layer `to`, and puts it down in the account. Gives the reason if their shapes forbid it.
    std::optional<std::string> copy(int to, int from, const Provenance& provenance);

private:
    struct Channel;
    struct Blend;

    void pair_inputs();
    std::vector<Channel> trace(const Graph& graph, int node) const;
    bool is_copied(const Graph& graph, int layer) const;
    std::vector<Blend> match(const std::vector<Channel>& channels, const std::vector<Channel>& old) const;
    std::optional<std::string> copy_kernel(const Node& to, const Node& from, std::vector<std::string>& remarks);
    void open_halfway(int gate);

    const Graph &source_, &target_;
    const Weights& source_weights_;
    Weights& weights_;
    Account& account_;
    std::map<int, int> source_of_;  // by the target's layer; -1 is the [net] input
    std::vector<int> shared_inputs_;
};

}  // namespace dusknet
