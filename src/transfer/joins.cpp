#include "transfer/joins.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "cfg/section.h"
#include "core/error.h"
#include "transfer/copier.h"

namespace dusknet {
namespace {

using Route = std::optional<std::vector<Resizing>>;

bool same_size(const Node& a, const Node& b) {
    return a.shape.width == b.shape.width && a.shape.height == b.shape.height;
}

// Empty for a change of size that a second stream cannot follow, such as a global average.
std::optional<Resizing> resizing_of(const Node& node, const Node& input, std::vector<Section>& sections) {
    if (const auto* upsample = std::get_if<op::Upsample>(&node.op))
        return upsample->stride == 1 ? Resizing{} : Resizing{true, upsample->stride, upsample->stride};
    if (const auto* convolution = std::get_if<op::Convolution>(&node.op)) {
        if (convolution->transposed) return {};
        const Window& it = convolution->window;
        return Resizing{false, it.stride_x, it.stride_y, 2 * it.padding / it.dilation - it.size};
    }
    const auto pooling = [&](const Window& it) {  // which keeps only the padding in front
        const int padding = sections[node.layer + 1].integer("padding", {.fallback = it.size - 1});
        return Resizing{false, it.stride_x, it.stride_y, padding - it.size};
    };
    if (const auto* pool = std::get_if<op::MaxPool>(&node.op)) return pooling(pool->window);
    if (const auto* pool = std::get_if<op::LocalAverage>(&node.op)) return pooling(pool->window);
    if (const auto* sum = std::get_if<op::SumBlocks>(&node.op))
        return Resizing{false, sum->stride, sum->stride, -sum->stride};
    if (const auto* remap = std::get_if<op::Remap>(&node.op);
        remap != nullptr && !remap->inverse && remap->rule.stride > 1)
        return Resizing{false, remap->rule.stride, remap->rule.stride, -remap->rule.stride};
    return same_size(node, input) ? std::optional(Resizing{}) : std::nullopt;
}

// For each node, the fewest changes of size that lead to it from the input.
std::vector<Route> shortest_routes(const Model& model) {
    std::vector<Section> sections = parse_sections(model.text, model.origin);
    std::vector<Route> routes;
    for (const Node& node : model.graph.nodes) {
        Route best;
        if (std::holds_alternative<op::Input>(node.op)) best.emplace();
        for (const int input : node.inputs) {
            const auto step = resizing_of(node, model.graph.nodes[input], sections);
            if (!step || !routes[input]) continue;
            Route route = routes[input];
            if (*step != Resizing{}) route->push_back(*step);
            if (!best || route->size() < best->size()) best = route;
        }
        routes.push_back(best);
    }
    return routes;
}

class JoinFinder {
public:
    explicit JoinFinder(const Model& model) : graph_(model.graph), routes_(shortest_routes(model)) {}

    // Of the branch that ends in these logits. From its first convolution, all of the branch can use depth.
    std::optional<int> entry_of(int logits, Entry which) const {
        auto entry = last_open_before(logits);
        if (!entry || which == Entry::last) return entry;
        bool is_linear = *entry == logits;  // a join there could only add to the logits
        for (int node = nodes()[*entry].inputs[0];; node = nodes()[node].inputs[0]) {
            const Node& at = nodes()[node];
            if (at.inputs.empty() || !same_size(nodes()[at.inputs[0]], nodes()[logits])) break;
            if (!graph_.layers[std::max(0, at.layer)].passes_gradient) break;
            const bool starts_branch = std::holds_alternative<op::Concat>(at.op) ||
                                       std::holds_alternative<op::Add>(at.op) ||
                                       std::holds_alternative<op::MaxPool>(at.op);
            if (starts_branch && !is_linear) break;
            if (!is_open(node) || !learns(node)) continue;
            entry = node;
            is_linear = false;
        }
        return entry;
    }

    Join join_at(int node) const {
        const int input = nodes()[node].inputs[0];
        return {nodes()[node].layer, nodes()[input].shape, *routes_[input]};
    }

private:
    const std::vector<Node>& nodes() const { return graph_.nodes; }
    bool learns(int node) const { return graph_.layers[nodes()[node].layer].rate > 0; }

    // Whether it can take more input channels: a convolution without groups, whose kernel is its own alone.
    bool is_open(int node) const {
        const Node& at = nodes()[node];
        const auto* convolution = std::get_if<op::Convolution>(&at.op);
        if (convolution == nullptr || convolution->groups > 1 || !routes_[at.inputs[0]]) return false;
        if (at.layer < 0 || graph_.layers[at.layer].type != "convolutional") return false;
        return 1 == std::ranges::count_if(nodes(), [&](const Node& other) {
                   const auto* theirs = std::get_if<op::Convolution>(&other.op);
                   return theirs != nullptr && theirs->kernel == convolution->kernel;
               });
    }

    // Of all that feed the logits, by preference one that is not frozen and has their size.
    std::optional<int> last_open_before(int logits) const {
        const auto merit = [&](int node) {
            return std::tuple(learns(node), same_size(nodes()[node], nodes()[logits]));
        };
        std::vector<bool> feeds(nodes().size());
        feeds[logits] = true;
        std::optional<int> best;
        for (int node = logits; node >= 0; --node) {
            if (!feeds[node]) continue;
            for (const int input : nodes()[node].inputs) feeds[input] = true;
            if (is_open(node) && (!best || merit(node) > merit(*best))) best = node;
        }
        return best;
    }

    const Graph& graph_;
    std::vector<Route> routes_;
};

}  // namespace

std::vector<Join> find_joins(const Model& model, Entry which) {
    const JoinFinder finder(model);
    std::map<int, const Node*> entries;  // and the head that each is for
    for (const int head : model.graph.heads()) {
        const Node& node = model.graph.nodes[head];
        // Recurrent networks detect on one map several times.
        const auto serves = [&](const auto& earlier) {
            return same_size(*earlier.second, node) && layers_fed_by(model.graph, {earlier.first})[node.layer];
        };
        if (std::ranges::any_of(entries, serves)) continue;
        const auto entry = finder.entry_of(node.inputs[0], which);
        if (!entry)
            fail("no convolution before {} can take more channels; depth needs one without groups= or share=",
                 model.graph.describe_layer(node.layer));
        entries[*entry] = &node;
    }
    std::vector<Join> joins;
    joins.reserve(entries.size());
    for (const auto& [entry, head] : entries) joins.push_back(finder.join_at(entry));
    return joins;
}

}  // namespace dusknet
