#include "cli/data_flags.h"
#include "cli/depth_output.h"
#include "core/error.h"
#include "cpu/pixels/fill.h"
#include "cpu/pixels/reference_fill.h"
#include "dataset/frame_reader.h"
#include "io/depth_picture.h"
#include "io/image_file.h"
#include "io/stored_map.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const Path out = required_output_flag(arguments, "out");
    const auto picture = output_flag(arguments, "picture");
    const FrameSettings settings = read_frame_settings(flags);
    const InputSpec inputs[] = {{Source::colour}, {Source::depth}};
    const Frame frame = FrameReader(inputs, settings).read({arguments.positional[0], arguments.positional[1]});

    const bool reference = flags.flag("reference");
    DepthMap filled = reference ? cpu::reference_fill(frame) : cpu::network_fill(frame);
    const float scale =
        output_scale(arguments.positional[1], settings.second.value_or(Second::depth), settings.depth_units);
    drop_too_far(filled, scale);
    if (picture) write_image(*picture, colourise_depth(filled));

    double filled_in = 0, voids = 0;
    for (size_t i = 0; i < filled.pixels.size(); ++i) {
        if (filled.pixels[i] == no_reading) {
            filled.pixels[i] = saturated_depth / scale;
            ++voids;
        } else if (frame.depth.pixels[i] == no_reading) {
            ++filled_in;
        }
    }
    write_depth(out, filled, scale);
    const double percent = 100 / double(filled.pixels.size());
    fmt::print("{}: {:g} units a metre; {:.1f}% of the pixels were filled, and {:.1f}% are void, saved as {:g}\n",
               out.string(), scale, filled_in * percent, voids * percent, saturated_depth);
    return 0;
}

Command describe() {
    const std::vector<Flag> own{{"out", "FILE", "the filled map, a 16-bit PNG in which a void is 65535"},
                                {"reference", "", "solve the NYU toolbox's fill in full, voids included"}};
    return {"depth fill", "COLOUR DEPTH", "Fills the holes in a depth map, as the network sees it.",
            own + picture_flag() + frame_flags(), run};
}

const Registration registration(describe);

}  // namespace
}  // namespace dusknet::cli
