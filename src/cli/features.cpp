#include <algorithm>

#include "cli/darknet_flags.h"
#include "cli/detector_job.h"
#include "core/text.h"
#include "dataset/list.h"
#include "detect/feature_pictures.h"
#include "io/image_file.h"

namespace dusknet::cli {
namespace {

int find_layer(const Graph& graph, std::string_view word, Section& flags) {
    const int count = static_cast<int>(graph.layers.size());
    if (const auto number = parse_integer(word)) {
        if (*number < -count || *number >= count)
            flags.reject("layers", fmt::format("there is no layer {}: the cfg has layers 0 to {}", word, count - 1));
        return *number < 0 ? count + *number : *number;
    }
    std::vector<std::string> names;
    for (int layer = 0; layer < count; ++layer) {
        if (graph.layers[layer].name == word) return layer;
        if (!graph.layers[layer].name.empty()) names.push_back(graph.layers[layer].name);
    }
    const std::string hint = suggestion(word, names);
    flags.reject("layers", fmt::format("no layer is named \"{}\"{}", word,
                                       hint.empty() ? "; `dusknet summary` lists them" : hint));
}

std::vector<int> chosen_layers(const Graph& graph, Section& flags) {
    const std::string list = flags.text("layers").value_or("");
    std::vector<int> layers;
    for (const std::string_view word : split(list, ", ")) layers.push_back(find_layer(graph, word, flags));
    return layers;
}

// "36 rgb8", or "37 convolutional".
std::string label_of(const Graph& graph, int layer) {
    const Layer& it = graph.layers[layer];
    return fmt::format("{} {}", layer, it.name.empty() ? it.type : it.name);
}

Frame read_frame(std::span<const std::string> files, const FrameReader& reader) {
    const std::vector<std::string_view> names(files.begin(), files.end());
    const ListEntry entry = ListParser(reader.layout(), {Path()}).entry_for(names, "");
    if (!entry.problem.empty()) throw Error(entry.problem);
    return reader.read(entry.files);
}

// All of a graph's inputs, layers and gates, for one frame.
struct Inspection {
    std::vector<Image<float>> maps;
    std::vector<NamedMap> inputs, layers;
    std::vector<NamedGates> joins;

    Inspection(const DetectorJob& job, const Frame& frame, const DetectSettings& settings) {
        const Graph& graph = job.model.graph;
        const std::vector<GatedJoin> gated = gated_joins(graph);
        std::vector<int> nodes = graph.inputs();
        for (const Layer& layer : graph.layers) nodes.push_back(layer.output);
        for (const GatedJoin& join : gated) nodes.push_back(join.gates);
        maps = read_maps(*job.backend, job.model, job.weights, frame, settings, nodes);

        const Image<float>* next = maps.data();
        for (const InputSpec& spec : graph.input_specs())
            inputs.push_back({fmt::format("{} input", stream_name(spec.source)), next++, true});
        for (int layer = 0; layer < std::ssize(graph.layers); ++layer)
            layers.push_back({label_of(graph, layer), next++,
                              std::holds_alternative<op::Input>(graph.nodes[graph.layers[layer].output].op)});
        for (const GatedJoin& join : gated)
            joins.push_back({fmt::format("{}, {}x{}", label_of(graph, join.layer), join.shape.width, join.shape.height),
                             join, next++->pixels});
    }
};

void print_gates(std::span<const NamedGates> joins) {
    for (const auto& [name, join, gates] : joins) {
        const GateShare share = gate_share(join, gates);
        fmt::print("layer {}: {} {:.1f}%, {} {:.1f}% (mean gates {:.3f} and {:.3f})\n", name, stream_name(join.first),
                   100 * share.of_first(), stream_name(join.second), 100 * (1 - share.of_first()), share.first,
                   share.second);
    }
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const DetectorJob job(arguments, FrameReader::Distances::unwanted);
    const std::vector<int> chosen = chosen_layers(job.model.graph, flags);
    const int most_channels = flags.integer("channels", {.fallback = 45, .min = 1});
    const Path folder = flags.text("out").value_or("features");
    const auto files = std::span(arguments.positional).subspan(3);
    const Inspection seen(job, read_frame(files, job.reader), read_detect_settings(flags));

    prepare_folder(folder);
    const auto save = [&](const std::string& name, const ColourImage& picture) {
        refuse_to_overwrite(folder / name, files);
        write_image(folder / name, picture);
        fmt::print("Wrote {}\n", (folder / name).string());
    };
    const auto titled = [&](const std::string& subject) {
        return fmt::format("{} of {} on {}{}", subject, Path(job.model.origin).filename().string(),
                           Path(files[0]).filename().string(),
                           flags.has("blank") ? ", without " + *flags.text("blank") : "");
    };
    print_gates(seen.joins);
    std::vector<NamedMap> all{seen.inputs[0]};
    all.insert(all.end(), seen.layers.begin(), seen.layers.end());
    save("layers.png", draw_overview(all, titled("The layers")));
    if (!seen.joins.empty()) save("gates.png", draw_gates(seen.joins, titled("The gates")));
    for (const int layer : chosen)
        save(fmt::format("layer_{}.png", layer),
             draw_channels(seen.layers[layer], seen.inputs, most_channels, titled("Layer " + seen.layers[layer].name)));
    return 0;
}

const Registration registration([] {
    std::vector<Flag> shared = detector_flags();
    std::erase_if(shared, [](const Flag& flag) { return flag.name == "thresh" || flag.name == "nms"; });
    return Command{
        "detector features", "DATA CFG WEIGHTS IMAGE [SECOND]",
        "Draw what each layer sees in an image or a pair, and how the gates weigh colour against depth.",
        with_darknet_flags(
            std::vector<Flag>{{"layers", "A,B", "also draw these layers channel by channel; names or numbers"},
                              {"channels", "N", "at most this many of a layer, those that vary most (default: 45)"},
                              {"out", "DIR", "where the pictures go (default: features)"}} +
            shared),
        run};
});

}  // namespace
}  // namespace dusknet::cli
