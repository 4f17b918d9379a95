#include "cli/command.h"
#include "core/text.h"
#include "io/weights.h"
#include "layers/read_model.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    const auto& words = arguments.positional;
    const Graph graph = read_model(words[0]).graph;
    const int layers = parse_integer(words[3]).value_or(0);
    if (layers < 1 || layers > std::ssize(graph.layers))
        fail("N counts layers, so for {} it runs from 1 to {}, not \"{}\"", words[0], graph.layers.size(), words[3]);
    const WeightsFile file = read_partial_weights(words[1], graph);
    if (file.layers < layers)
        fail("{}: fills only the first {} layers, fewer than the {} asked for", words[1], file.layers, layers);
    std::error_code absent;
    if (std::filesystem::equivalent(words[1], words[2], absent))
        fail("{}: is both IN and OUT, which would lose its other layers; give OUT a new name", words[2]);
    refuse_to_overwrite(words[2], std::span(words).first(1));
    AtomicFile output(words[2]);
    write_weights(output, graph, file.values, 0, layers);
    output.commit();
    fmt::print("Saved layers 0 to {} in {}\n", layers - 1, words[2]);
    return 0;
}

const Registration registration([] {
    return Command{"partial",
                   "CFG IN OUT N",
                   "Saves the weights of the first N layers, to start another network's training.",
                   {},
                   run};
});

}  // namespace
}  // namespace dusknet::cli
