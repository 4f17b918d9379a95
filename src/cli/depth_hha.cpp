#include <cmath>

#include "cli/data_flags.h"
#include "cli/device.h"
#include "core/error.h"
#include "cpu/pixels/hha_image.h"
#include "dataset/frame_reader.h"
#include "io/depth_picture.h"
#include "io/drawing.h"
#include "io/image_file.h"

namespace dusknet::cli {
namespace {

// `depth fill` saves a void as the largest value that its file holds.
void restore_voids(DepthMap& filled, const DepthMap& raw, float scale) {
    for (size_t i = 0; i < filled.pixels.size(); ++i)
        if (raw.pixels[i] == no_reading && std::nearbyint(filled.pixels[i] * scale) == UINT16_MAX)
            filled.pixels[i] = no_reading;
}

int run(Arguments& arguments) {
    Section& flags = arguments.flags;
    apply_thread_flags(flags);
    const auto mask = flags.text("mask");
    if (mask) arguments.positional.push_back(*mask);  // an input like any other, which no output may replace
    const Path out = required_output_flag(arguments, "out");
    const auto picture = output_flag(arguments, "picture");
    const FrameSettings settings = read_frame_settings(flags);
    const InputSpec inputs[] = {{Source::depth}};
    const FrameReader reader(inputs, settings);
    Frame frame = reader.read({arguments.positional[0]});
    DepthMap& depth = frame.depth;

    const DepthMap raw = mask ? reader.read({*mask}).depth : depth;
    if (raw.width != depth.width || raw.height != depth.height)
        fail("{} is {}x{} but {} is {}x{}; the mask is the same map before its holes were filled", *mask, raw.width,
             raw.height, arguments.positional[0], depth.width, depth.height);
    const bool reference = flags.flag("reference");
    if (!reference) restore_voids(depth, raw, settings.depth_units.scale.value_or(1000));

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
            own + picture_flag() + frame_flags() + thread_flags(), run};
}

const Registration registration(describe);

}  // namespace
}  // namespace dusknet::cli
