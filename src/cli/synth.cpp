#include "dataset/synth.h"

#include "cli/command.h"
#include "core/error.h"
#include "core/parallel.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const Path folder = arguments.positional[0];
    SynthOptions options;
    options.count = flags.integer("count", {.fallback = options.count, .min = 1});
    options.seed = flags.integer("seed", {.fallback = 0});
    options.width = flags.integer("width", {.fallback = options.width, .min = 160, .max = 4096});
    options.dark_share = flags.number("dark", {.fallback = options.dark_share, .min = 0, .max = 1});
    set_thread_count(flags.integer("threads", {.fallback = thread_count(), .min = 1, .max = 1024}));
    write_synthetic_set(folder, options);
    fmt::print("Wrote {} scenes; train on {}\n", options.count, (folder / "synth.data").string());
    return 0;
}

const Registration registration([] {
    return Command{"synth",
                   "DIR",
                   "Make a labelled data set of simple scenes, with colour and depth.",
                   {{"count", "N", "how many scenes; the last fifth are for validation (200)"},
                    {"seed", "N", "the same seed gives the same files (0)"},
                    {"dark", "SHARE", "the share of scenes with the lights off (0.3)"},
                    {"width", "N", "of the images, which are 4:3 (320)"},
                    {"threads", "N", "CPU threads (all)"},
                    {"nogpu", "", "accepted; scenes are always made on the CPU"}},
                   run};
});

}  // namespace
}  // namespace dusknet::cli
