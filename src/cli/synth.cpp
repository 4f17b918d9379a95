#include "dataset/synth.h"

#include "cli/command.h"
#include "cli/device.h"
#include "core/error.h"
#include "plan/renderer.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const Path folder = arguments.positional[0];
    SynthOptions options;
    SceneOptions& scenes = options.scenes;
    options.count = flags.integer("count", {.fallback = options.count, .min = 1});
    options.seed = read_seed(flags);
    scenes.width = flags.integer("width", {.fallback = scenes.width, .min = 64, .max = 4096});
    scenes.height = scenes.width * 3 / 4;
    scenes.dark = flags.number("dark", {.fallback = scenes.dark, .min = 0, .max = 1});
    scenes.simple = flags.flag("simple");
    scenes.crowded = flags.number("crowded", {.fallback = scenes.simple ? 0 : scenes.crowded, .min = 0, .max = 1});
    scenes.empty = flags.number("empty", {.fallback = scenes.empty, .min = 0, .max = 1});

    const auto device = open_device(flags);
    write_synthetic_set(*device->make_renderer(), folder, options);
    fmt::print("Wrote {} scenes; train on {}\n", options.count, (folder / "synth.data").string());
    return 0;
}

const Registration registration([] {
    return Command{
        "synth", "DIR", "Renders a labelled data set of people in rooms, with colour and depth.",
        std::vector<Flag>{{"count", "N", "how many scenes; the last fifth are for validation (200)"},
                          {"dark", "SHARE", "the share of scenes with the lights off (0.2)"},
                          {"crowded", "SHARE", "of those with people, the share with a crowd (0.25; with -simple, 0)"},
                          {"empty", "SHARE", "the share with nobody (0.08)"},
                          {"simple", "", "easy scenes, which a network learns in a minute"},
                          {"width", "N", "of the images, which are 4:3 (320)"}} +
            device_flags(),
        run};
});

}  // namespace
}  // namespace dusknet::cli
