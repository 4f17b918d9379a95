#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/error.h"
#include "dataset/list.h"
#include "io/depth_picture.h"
#include "io/image_file.h"
#include "io/point_cloud.h"

namespace dusknet::cli {
namespace {

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const auto backend = open_device(flags);
    const Path out = required_output_flag(arguments, "out");
    const auto picture = output_flag(arguments, "picture");
    if (has_image_extension(out)) flags.reject("out", "a point cloud is saved as PLY; name it .ply");
    const InputSpec depth{.source = Source::depth};
    const FrameReader reader({&depth, 1}, read_frame_settings(flags), FrameReader::Distances::wanted, backend.get());
    const std::vector<std::string_view> names(arguments.positional.begin(), arguments.positional.end());
    const ListEntry entry = ListParser(reader.layout(), {Path()}).entry_for(names, "");
    if (!entry.problem.empty()) throw Error(entry.problem);

    const Frame frame = reader.read(entry.files);
    if (!frame.rig.camera) fail("a point cloud needs the camera; pass -camera FX,FY,CX,CY or -calibration FILE");
    if (picture) write_image(*picture, colourise_depth(frame.depth));
    fmt::print("Wrote {} points to {}\n", write_point_cloud(out, frame), out.string());
    return 0;
}

const Registration registration([] {
    return Command{
        "depth cloud", "[COLOUR] DEPTH", "Save a depth map's readings as a PLY point cloud, in metres.",
        std::vector<Flag>{{"out", "FILE", "the .ply file"}} + picture_flag() + frame_flags() + device_flags(), run};
});

}  // namespace
}  // namespace dusknet::cli
