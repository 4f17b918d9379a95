#include "cli/data_flags.h"
#include "cli/device.h"
#include "cli/timing.h"
#include "core/error.h"
#include "dataset/cameras.h"
#include "dataset/stereo_pair.h"
#include "io/depth_picture.h"
#include "io/image_file.h"

namespace dusknet::cli {
namespace {

void print_times(const Cameras& cameras, const StereoPair& pair, StereoMatcher& matcher, int disparities, int runs) {
    const double whole =
        median_of(runs, [&] { return wall_milliseconds([&] { cameras.match(pair.left, pair.right, pair.files); }); });
    const double matching =
        median_of(runs, [&] { return matcher.match(pair.left, pair.right, disparities).milliseconds; });
    fmt::print("median of {} runs: {:.3f} ms from host memory to host memory, {:.3f} ms matching on the device\n", runs,
               whole, matching);
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const auto backend = open_device(flags);
    const FrameSettings settings = read_frame_settings(flags);
    const std::shared_ptr<StereoMatcher> matcher = backend->make_stereo_matcher();
    const Path out = required_output_flag(arguments, "out");
    const auto picture = output_flag(arguments, "picture");
    const int runs = flags.integer("runs", {.fallback = 0, .min = 0, .max = 100000});

    const SampleFiles files{arguments.positional[0], arguments.positional[1]};
    const ColourImage left = read_colour(files.first), right = read_colour(files.second);
    const int disparities = settings.disparities.value_or(default_disparities(left.width));
    const Cameras cameras(settings, matcher);
    const Image<float> disparity = cameras.match(left, right, files);

    write_disparity(out, disparity);
    if (picture) write_image(*picture, colourise_disparity(disparity));
    const float density = density_of(disparity);
    fmt::print("{}: {}x{}, {} disparities, {:.0f}% matched\n", out.string(), left.width, left.height, disparities,
               100 * density);
    if (density < poor_density)
        fmt::print(stderr,
                   "few pixels matched: a pair that is not rectified needs -calibration, and near things need "
                   "more -disparities\n");
    if (runs > 0) print_times(cameras, {left, right, files}, *matcher, disparities, runs);
    return 0;
}

const Registration registration([] {
    return Command{"depth stereo", "LEFT RIGHT",
                   "Matches a stereo pair, which -calibration rectifies first. The disparity lines up with LEFT.",
                   std::vector<Flag>{{"out", "D.png", "the disparity in KITTI's format: pixels times 256, 0 for none"},
                                     {"runs", "N", "match N times more, and print the median time"}} +
                       picture_flag() + frame_flags() + device_flags(),
                   run};
});

}  // namespace
}  // namespace dusknet::cli
