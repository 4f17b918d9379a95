#include "cpu/encoder.h"

#include "cpu/pixels/fill.h"
#include "cpu/pixels/paint.h"
#include "plan/pixels/piece.h"

namespace dusknet::cpu {
namespace {

using namespace pixels;

// Colour guides the fill only for a network that reads it, so a model sees the same depth with or without the file.
FilledDepth fill_for(const Frame& frame, std::span<const NetworkInput> inputs) {
    require_sources(frame, inputs);
    if (!reads(inputs, Source::depth)) return {};
    return fill_depth(frame, reads(inputs, Source::colour), reads_hha(inputs));
}

class CpuEncoder final : public Encoder {
public:
    explicit CpuEncoder(std::vector<NetworkInput> inputs) : inputs_(std::move(inputs)) {}

    std::vector<BoxMapping> encode(std::span<const Frame* const> frames, Fit fit) override {
        std::vector<BoxMapping> mappings;
        for (const Frame* frame : frames) {
            const FilledDepth filled = fill_for(*frame, inputs_);
            const Placement placement = fit_frame(*frame, std::ssize(mappings), inputs_[0].view.shape, fit);
            std::vector<Stroke> strokes;
            for (const NetworkInput& input : inputs_) {
                const Source source = input.spec.source;
                const Map map = source == Source::depth ? map_of(filled.nearness) : map_of(*frame, source);
                strokes.push_back(make_stroke(input, map, &filled.level, placement));
            }
            paint(strokes);
            mappings.push_back(box_mapping(placement));
        }
        return mappings;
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
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(std::vector<NetworkInput> inputs) {
    return std::make_unique<CpuEncoder>(std::move(inputs));
}

PreparedFrame prepare(Frame frame, std::span<const NetworkInput> inputs) {
    FilledDepth filled = fill_for(frame, inputs);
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
