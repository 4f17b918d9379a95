#include <optional>

#include "cli/data_flags.h"
#include "cli/depth_output.h"
#include "core/error.h"
#include "dataset/cameras.h"
#include "dataset/pair_checks.h"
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

    const Raster map = read_raster(files.second);
    std::optional<ImageFile> colour;
    if (arguments.positional.size() == 2) {
        const Raster first = read_raster(files.first);
        check_pair(first, map, files, Second::depth, settings.depth_units);
        const ColourImage image = to_colour(first, files.first);
        colour = {files.first, image.width, image.height};
    }
    const DepthMap depth = to_depth(map, settings.depth_units, files.second);
    DepthMap registered = Cameras(settings).register_depth(depth, files.second, colour);

    const float scale = output_scale(files.second, Second::depth, settings.depth_units);
    drop_too_far(registered, scale);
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
