#include <optional>

#include "cli/data_flags.h"
#include "core/error.h"
#include "dataset/cameras.h"
#include "dataset/stereo_pair.h"
#include "io/depth_picture.h"
#include "io/image_file.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    const FrameSettings settings = read_frame_settings(arguments.flags);
    const Path out = required_output_flag(arguments, "out");
    const auto picture = output_flag(arguments, "picture");
    const SampleFiles files{arguments.positional.front(), arguments.positional.back()};
    if (settings.calibration.empty())
        fail("depth register needs -calibration FILE, with both cameras and the R and T between them");

    const DepthMap depth = read_depth(files.second, settings.depth_units);
    std::optional<ImageFile> colour;
    if (arguments.positional.size() == 2) {
        const ColourImage image = read_colour(files.first);
        colour = {files.first, image.width, image.height};
    }
    const DepthMap registered = Cameras(settings).register_depth(depth, files.second, colour);

    // The same units as the input, so that one depth_scale serves both, unless they are too coarse for integers.
    const float scale = settings.depth_units.scale >= 1000 ? *settings.depth_units.scale : 1000;
    write_depth(out, registered, scale);
    if (picture) write_image(*picture, colourise_depth(registered));
    fmt::print("{}: {}x{}, {:.0f}% with a reading, depth_scale={:g}\n", out.string(), registered.width,
               registered.height, 100 * density_of(registered), scale);
    return 0;
}

const Registration registration([] {
    return Command{
        "depth register", "[COLOUR] DEPTH",
        "Moves a depth map into the colour camera's view. COLOUR gives the size if the calibration does not.",
        std::vector<Flag>{{"out", "R.png", "the registered depth, as a 16-bit PNG"}} + picture_flag() + frame_flags(),
        run};
});

}  // namespace
}  // namespace dusknet::cli
