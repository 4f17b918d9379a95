#include <algorithm>
#include <cmath>

#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/error.h"
#include "cpu/pixels/fill.h"
#include "cpu/pixels/reference_fill.h"
#include "dataset/frame_reader.h"
#include "io/depth_picture.h"
#include "io/image_file.h"

namespace dusknet::cli {
namespace {

// Voids stay no_reading.
DepthMap network_fill(const Frame& frame) {
    DepthMap filled = cpu::fill_depth(frame, true, false).nearness;
    std::ranges::transform(filled.pixels, frame.depth.pixels, filled.pixels.begin(),
                           [](float nearness, float raw) { return nearness < 0 ? -1 / nearness : raw; });
    return filled;
}

// The input's scale, so that one -depth_scale reads both files, unless it is that of an 8-bit or a float file or the
// depths would not fit.
float scale_for(const DepthMap& filled, const DepthUnits& units) {
    float scale = units.scale.value_or(1) >= 256 ? *units.scale : 1000;
    while (std::nearbyint(std::ranges::max(filled.pixels) * scale) > UINT16_MAX) scale /= 10;
    return scale;
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    apply_thread_flags(flags);
    const Path out = required_output_flag(arguments, "out");
    const auto picture = output_flag(arguments, "picture");
    const FrameSettings settings = read_frame_settings(flags);
    const InputSpec inputs[] = {{Source::colour}, {Source::depth}};
    const Frame frame = FrameReader(inputs, settings).read({arguments.positional[0], arguments.positional[1]});

    const bool reference = flags.flag("reference");
    DepthMap filled = reference ? cpu::reference_fill(frame) : network_fill(frame);
    const auto percent_empty = [](const DepthMap& map) {
        return 100.0 * std::ranges::count(map.pixels, no_reading) / double(map.pixels.size());
    };
    const double missing = percent_empty(frame.depth), voids = percent_empty(filled);
    if (picture) write_image(*picture, colourise_depth(filled));

    const float scale = scale_for(filled, settings.depth_units);
    std::ranges::replace(filled.pixels, no_reading, UINT16_MAX / scale);
    write_depth(out, filled, scale);
    fmt::print("{}: {:g} units a metre; {:.1f}% of the pixels were filled, and {:.1f}% are void, saved as {}\n",
               out.string(), scale, missing - voids, voids, UINT16_MAX);
    return 0;
}

Command describe() {
    const std::vector<Flag> own{{"out", "FILE", "the filled map, a 16-bit PNG in which a void is 65535"},
                                {"reference", "", "solve the NYU toolbox's fill in full, voids included"}};
    return {"depth fill", "COLOUR DEPTH", "Fills the holes in a depth map, as the network sees it.",
            own + picture_flag() + frame_flags() + thread_flags(), run};
}

const Registration registration(describe);

}  // namespace
}  // namespace dusknet::cli
