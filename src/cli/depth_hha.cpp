#include "cli/data_flags.h"
#include "core/error.h"
#include "cpu/pixels/hha_image.h"
#include "dataset/frame_reader.h"
#include "io/depth_picture.h"
#include "io/drawing.h"
#include "io/image_file.h"
#include "io/stored_map.h"

namespace dusknet::cli {
namespace {

// Only where the mask has readings counts, so it may have any scale and format.
DepthMap masked(DepthMap depth, const Path& depth_path, const Path& mask_path) {
    const Image<float> mask = stored_map(read_raster(mask_path), mask_path, Quantity::depth);
    cpu::keep_readings(depth, depth_path.string(), mask, mask_path.string());
    return depth;
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    const auto mask = flags.text("mask");
    if (mask) arguments.positional.push_back(*mask);  // an input like any other, which no output may replace
    const Path out = required_output_flag(arguments, "out");
    const auto picture = output_flag(arguments, "picture");
    const FrameSettings settings = read_frame_settings(flags);
    const InputSpec inputs[] = {{Source::depth}};
    const Frame frame = FrameReader(inputs, settings).read({arguments.positional[0]});
    const DepthMap& depth = frame.depth;
    const DepthMap raw = mask ? masked(depth, arguments.positional[0], *mask) : depth;

    const bool reference = flags.flag("reference");
    const auto [hha, level] = reference ? cpu::reference_hha(frame, raw) : cpu::network_hha(frame, raw);
    write_image(out, hha);
    if (picture) write_image(*picture, side_by_side(colourise_depth(depth), hha));
    fmt::print("{}: gravity={:.4f},{:.4f},{:.4f} camera_height={:.3f}\n", out.string(), level.gravity.x,
               level.gravity.y, level.gravity.z, level.camera_height);
    return 0;
}

Command describe() {
    const std::vector<Flag> own{{"out", "FILE", "the encoding, as a PNG's red, green and blue"},
                                {"mask", "RAW", "the map before it was filled; only its readings give normals"},
                                {"reference", "", "follow Gupta et al. exactly, with the lowest point as the floor"}};
    return {"depth hha", "DEPTH", "Encodes a depth map as disparity, height and angle, as the network sees it.",
            own + picture_flag() + frame_flags(), run};
}

const Registration registration(describe);

}  // namespace
}  // namespace dusknet::cli
