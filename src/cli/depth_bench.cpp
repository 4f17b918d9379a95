#include "cli/data_flags.h"
#include "cli/device.h"
#include "cli/timing.h"
#include "core/error.h"
#include "dataset/frame_reader.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const auto backend = open_device(flags);
    const InputSpec specs[] = {{Source::colour}, {Source::depth}};
    const Frame frame =
        FrameReader(specs, read_frame_settings(flags)).read({arguments.positional[0], arguments.positional[1]});
    const int width = flags.integer("width", {.fallback = frame.depth.width, .min = 1, .max = 1 << 14});
    const int height = flags.integer("height", {.fallback = frame.depth.height, .min = 1, .max = 1 << 14});

    const Shape shape{1, height, width, 3};
    const int pitch = round_up(shape.channels, backend->traits().channel_alignment);
    const Type type = backend->traits().inference_type;
    std::vector<Memory> memory;
    std::vector<NetworkInput> inputs;
    for (const InputSpec& spec : specs) {
        memory.push_back(backend->allocate(shape.pixels() * pitch * size_of(type)));
        inputs.push_back({spec, {memory.back().get(), shape, pitch, type}});
    }
    const auto encoder = backend->make_encoder(inputs);

    const int runs = flags.integer("runs", {.fallback = 101, .min = 1, .max = 1 << 20});
    const auto encode = [&] { encoder->encode(std::array{&frame}, Fit::stretch); };
    const double median = median_of(runs, [&] { return backend->milliseconds(encode); });
    fmt::print("median of {} runs: {:.3f} ms from a raw {}x{} pair in host memory to colour and HHA inputs of {}x{}\n",
               runs, median, frame.depth.width, frame.depth.height, width, height);
    return 0;
}

Command describe() {
    const std::vector<Flag> own{{"width", "N", "the network's input; by default the depth map's size"},
                                {"height", "N", "the same for its height"},
                                {"runs", "N", "how many times to encode the pair"}};
    return {"depth bench", "COLOUR DEPTH", "Times the fill, the HHA encoding and the resize of one pair.",
            own + frame_flags() + device_flags(), run};
}

const Registration registration(describe);

}  // namespace
}  // namespace dusknet::cli
