#include "cpu/encoder.h"

#include <algorithm>

#include "core/error.h"
#include "cpu/pixels/fill.h"
#include "cpu/pixels/paint.h"
#include "cpu/pixels/unpack.h"
#include "plan/pixels/piece.h"

namespace dusknet::cpu {
namespace {

using namespace pixels;

// Colour guides the fill only for a network that reads it, so a model sees the same depth with or without the file.
void fill_for(const FrameView& frame, std::span<const NetworkInput> inputs, FilledDepth& filled) {
    if (reads(inputs, Source::depth)) fill_depth(frame, reads(inputs, Source::colour), reads_hha(inputs), filled);
}

// RGB and BGR are read where they lie, if their rows are a whole number of pixels apart.
bool can_read_in_place(const PixelView& colour, std::span<const NetworkInput> inputs) {
    if (colour.is_plain() || !reads(inputs, Source::colour)) return true;
    const auto takes_all_three = [](const NetworkInput& input) {
        return input.spec.source != Source::colour || input.spec.channels == 3;
    };
    return colour.channels == 3 && colour.stride > 0 && colour.stride % 3 == 0 && colour.extent() <= INT32_MAX &&
           colour.width > 1 && colour.height > 1 && std::ranges::all_of(inputs, takes_all_three);
}

class CpuEncoder final : public ViewEncoder {
public:
    explicit CpuEncoder(std::vector<NetworkInput> inputs) : inputs_(std::move(inputs)) {}

    std::vector<BoxMapping> encode_views(std::span<const FrameView> frames, Fit fit) override {
        std::vector<BoxMapping> mappings;
        for (FrameView frame : frames) {
            require_sources(frame, inputs_);
            if (!can_read_in_place(frame.colour, inputs_)) {
                unpack_colour(frame.colour, colour_);
                frame.colour = view_of(colour_);
            }
            fill_for(frame, inputs_, filled_);
            const Placement placement = fit_frame(frame, std::ssize(mappings), inputs_[0].view.shape, fit);
            std::vector<Stroke> strokes;
            for (const NetworkInput& input : inputs_) {
                const Source source = input.spec.source;
                const Map map = source == Source::depth ? map_of(filled_.nearness) : map_of(frame[source]);
                strokes.push_back(make_stroke(input, map, &filled_.level, placement));
            }
            paint(strokes, {int(frame.colour.stride / 3) - frame.colour.width, frame.colour.reversed});
            mappings.push_back(box_mapping(placement));
        }
        return mappings;
    }

    void admit(const PixelView& /*pixels*/, void* /*stream*/, const char* name) override {
        fail("{}: is in a GPU's memory, but this detector runs on the CPU; pass a copy in host memory", name);
    }

    void compose(const std::vector<Piece>& pieces, std::span<const NetworkInput> inputs) override {
        std::vector<Stroke> strokes;
        for (const auto& [frame, placement, variation] : pieces)
            for (const NetworkInput& input : inputs)
                strokes.push_back(
                    make_stroke(input, map_of(*frame, input.spec.source), &frame->level, placement, variation));
        paint(strokes);
    }

private:
    std::vector<NetworkInput> inputs_;
    ColourImage colour_;  // these two keep their memory from frame to frame
    FilledDepth filled_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(std::vector<NetworkInput> inputs) {
    return std::make_unique<CpuEncoder>(std::move(inputs));
}

PreparedFrame prepare(Frame frame, std::span<const NetworkInput> inputs) {
    require_sources(frame, inputs);
    FilledDepth filled;
    fill_for(frame, inputs, filled);
    const Frame::Size size = frame.size();
    PreparedFrame prepared{.size = size,
                           .aspect = float(size.width) / float(size.height),
                           .camera = camera_of(frame),
                           .level = filled.level};
    prepared.depth = std::move(filled.nearness);
    if (reads(inputs, Source::colour)) prepared.colour = std::move(frame.colour);
    if (reads(inputs, Source::disparity)) prepared.disparity = std::move(frame.disparity);
    if (reads(inputs, Source::image)) prepared.image = std::move(frame.image);
    return prepared;
}

}  // namespace dusknet::cpu
