#include "transfer/add_depth.h"

#include "cli/device.h"
#include "core/shipped.h"
#include "io/weights.h"
#include "layers/read_model.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    const auto& words = arguments.positional;
    Path stem = words[2];
    if (stem.extension() == ".cfg" || stem.extension() == ".weights") stem.replace_extension();
    if (stem.filename().empty() || stem.filename() == "." || stem.filename() == "..")
        fail("{}: is a folder, but OUT names the two new files, as in {}", words[2], (stem / "rgbd").string());
    const Path cfg = stem.string() + ".cfg", weights = stem.string() + ".weights";
    for (const Path& output : {cfg, weights}) refuse_to_overwrite(output, std::span(words).first(2));

    const Model colour = read_model(words[0]);
    require_colour_detector(colour);
    const bool freezes = arguments.flags.flag("freeze");
    TwoStreams joined = add_depth(colour, read_weights(words[1], colour.graph), words[1], cfg.string(),
                                  read_seed(arguments.flags), freezes ? Colour::frozen : Colour::learns);
    if (freezes) {
        const Model people = read_model(shipped_home() / "cfg/people.cfg");
        start_depth_stream(joined, people, read_weights(shipped_home() / "weights/people.weights", people.graph),
                           "weights/people.weights");
    }
    const Graph& graph = joined.model.graph;
    AtomicFile cfg_file(cfg), weights_file(weights);
    cfg_file.write(joined.model.text);
    write_weights(weights_file, graph, joined.weights, 0);
    weights_file.commit();
    cfg_file.commit();

    fmt::print("Saved {} and {}:{}\n", cfg.string(), weights.string(),
               describe(joined.account, graph, static_cast<int>(graph.layers.size())));
    fmt::print("Depth adds {:.1f}% to the colour model's {:.3f} GFLOP. ",
               100 * (graph.flop() / colour.graph.flop() - 1), colour.graph.flop() / 1e9);
    if (freezes)
        fmt::print(
            "Its heads stay as they are, and new ones learn to find people:\n  dusknet detector train data/synth.data "
            "{} {}{}\n",
            cfg.string(), weights.string(),
            colour.classes == 1 ? "" : fmt::format(" -classes {} -names YOURS.names", colour.classes));
    else
        fmt::print("The detections stay the same until you train:\n  dusknet detector train DATA {} {}\n", cfg.string(),
                   weights.string());
    for (int layer = 1; layer < std::ssize(graph.layers); ++layer)
        if (graph.layers[layer - 1].type == "acw" && joined.account.contains(layer) && graph.layers[layer].rate == 0 &&
            !joined.account.at(layer).remark.empty())
            fmt::print("First unfreeze {}: depth enters there, and no other layer of its head could take it.\n",
                       graph.describe_layer(layer));
    return 0;
}

const Registration registration([] {
    return Command{"add_depth",
                   "CFG WEIGHTS OUT",
                   "Adds a light depth stream to a colour detector, as OUT.cfg and OUT.weights.",
                   {{"freeze", "",
                     "keep every colour weight, add the people model's stream, and set a schedule for rendered scenes"},
                    seed_flag()},
                   run};
});

}  // namespace
}  // namespace dusknet::cli
