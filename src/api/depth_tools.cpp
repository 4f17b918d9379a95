// The C interface's depth tools.
#include <mutex>

#include "api/boundary.h"
#include "api/devices.h"
#include "api/images.h"
#include "api/settings.h"
#include "cpu/pixels/fill.h"
#include "cpu/pixels/hha_image.h"
#include "cpu/pixels/reference_fill.h"
#include "io/stored_map.h"

using namespace dusknet;
using namespace dusknet::api;

struct dusknet_rig {
    explicit dusknet_rig(Settings& settings)
        : threads(settings.threads),
          follows_reference(settings.keys.flag("reference")),
          backend(open_quietly(settings.keys)),
          settings(read_data_file(settings.keys.text("data").value_or(""), settings.keys).frames),
          frames(this->settings, *backend) {}

    // With depth and the sources given, and with the size of the capture's colour image if it has one.
    Frame frame_of(const Capture& capture, std::initializer_list<InputSpec> inputs) {
        const HeldFrame held = frames.hold(capture, inputs);
        return {.colour = held.view.colour.empty() ? ColourImage() : frames.colour_of(held.view.colour),
                .depth = frames.metres_of(held.view.depth),
                .rig = held.view.rig};
    }

    Threads threads;
    bool follows_reference;
    std::unique_ptr<Backend> backend;
    FrameSettings settings;
    MemoryFrames frames;
    std::mutex mutex;
};

namespace {

void require_on_host(const PixelView& pixels, const char* name) {
    if (pixels.on_device) fail("{}: is in a GPU's memory, but the depth tools take images in host memory", name);
}

PixelView present(const PixelView& pixels, const char* name) {
    if (pixels.empty()) fail("{}: is missing, and is needed", name);
    return pixels;
}

template <class Tool>
dusknet_status apply(dusknet_rig* rig, const dusknet_frame* frame, dusknet_image** result, const char* name,
                     Tool tool) {
    return guarded([&] {
        dusknet_image*& made = output(result, name);
        const Capture capture = checked_capture(*required(frame, "frame"));
        for (const auto& [pixels, part] : capture.parts()) require_on_host(*pixels, part);
        const std::lock_guard lock(required(rig, "rig")->mutex);
        const CoreShare share(rig->threads);
        made = image_for_caller(tool(capture));
    });
}

}  // namespace

dusknet_status dusknet_open_rig(const char* const* settings, dusknet_rig** rig) {
    return guarded([&] {
        dusknet_rig*& made = output(rig, "rig");
        Settings given(settings, {"data reference", camera_keys, device_keys});
        made = new dusknet_rig(given);
    });
}

void dusknet_close_rig(dusknet_rig* rig) { delete rig; }

dusknet_status dusknet_fill(dusknet_rig* rig, const dusknet_frame* frame, dusknet_image** metres) {
    return apply(rig, frame, metres, "metres", [&](const Capture& capture) {
        const Frame plain = rig->frame_of(capture, {{Source::colour}, {Source::depth}});
        return rig->follows_reference ? cpu::reference_fill(plain) : cpu::network_fill(plain);
    });
}

dusknet_status dusknet_hha(dusknet_rig* rig, const dusknet_frame* frame, const dusknet_image* raw,
                           dusknet_image** hha) {
    return apply(rig, frame, hha, "hha", [&](const Capture& capture) {
        const Frame plain = rig->frame_of(capture, {{Source::depth}});
        DepthMap readings = plain.depth;
        if (const PixelView mask = raw != nullptr ? checked_view(*raw, "raw") : PixelView(); !mask.empty()) {
            require_on_host(mask, "raw");
            cpu::keep_readings(readings, "depth", stored_map(rig->frames.raster_of(mask), "raw", Quantity::depth),
                               "raw");
        }
        return (rig->follows_reference ? cpu::reference_hha(plain, readings) : cpu::network_hha(plain, readings))
            .picture;
    });
}

dusknet_status dusknet_stereo(dusknet_rig* rig, const dusknet_frame* frame, dusknet_image** disparity) {
    return apply(rig, frame, disparity, "disparity", [&](const Capture& capture) {
        const ColourImage left = rig->frames.colour_of(present(capture.colour, "colour"));
        const ColourImage right = rig->frames.colour_of(present(capture.right, "right"));
        return rig->frames.cameras().match(left, right, {"colour", "right"});
    });
}

dusknet_status dusknet_register(dusknet_rig* rig, const dusknet_frame* frame, dusknet_image** metres) {
    return apply(rig, frame, metres, "metres", [&](const Capture& capture) {
        if (rig->settings.calibration.empty())
            fail("rig: registration needs calibration=, a file with both cameras and the R and T between them");
        present(capture.depth, "depth");
        DepthMap room;
        const DepthMap depth = rig->frames.metres_of(rig->frames.scaled_depth(capture, room));
        std::optional<ImageFile> colour;
        if (!capture.colour.empty()) colour = {"colour", capture.colour.width, capture.colour.height};
        return rig->frames.cameras().register_depth(depth, "depth", colour);
    });
}
