#include "transfer/account.h"

#include <fmt/core.h>

#include "transfer/copier.h"

namespace dusknet {
namespace {

struct Run {
    int first, last;
    std::string name;
    Provenance provenance;  // of the first

    bool takes(const Run& next) const {
        const Provenance& theirs = next.provenance;
        const bool in_step = theirs.layer >= 0 && theirs.layer - provenance.layer == next.first - first;
        return name.empty() && next.name.empty() && theirs.remark == provenance.remark &&
               theirs.source == provenance.source && (theirs.source.empty() || in_step);
    }

    std::string span_from(int layer) const {
        return first == last ? fmt::format("layer {}", layer)
                             : fmt::format("layers {} to {}", layer, layer + last - first);
    }
};

}  // namespace

std::string describe(const Account& account, const Graph& graph, int layers) {
    std::vector<Run> runs;
    for (int layer = 0; layer < layers; ++layer) {
        if (!has_weights(graph, layer)) continue;
        const Run run{layer, layer, graph.layers[layer].name,
                      account.contains(layer) ? account.at(layer) : Provenance{}};
        if (!runs.empty() && runs.back().takes(run))
            runs.back().last = layer;
        else
            runs.push_back(run);
    }
    std::string text;
    for (const Run& run : runs) {
        const auto& [source, layer, remark] = run.provenance;
        text += fmt::format("\n  {:28} {}{}{}", run.span_from(run.first) + " " + run.name,
                            source.empty() ? "random" : "from " + source, layer < 0 ? "" : ", " + run.span_from(layer),
                            remark.empty() ? "" : ": " + remark);
    }
    return text;
}

}  // namespace dusknet
