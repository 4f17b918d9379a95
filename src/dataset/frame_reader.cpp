#include "dataset/frame_reader.h"

#include <algorithm>
#include <mutex>

#include "core/error.h"
#include "core/notice.h"
#include "dataset/cameras.h"
#include "dataset/pair_checks.h"
#include "io/image_file.h"
#include "io/raster.h"
#include "plan/backend.h"

namespace dusknet {
namespace {

using Need = SampleLayout::Need;

// What is true of one frame is usually true of its whole list, so each of these is said once.
void warn_of_depth_as_picture(const Path& path) {
    static std::once_flag said;
    std::call_once(said, [&] {
        warn("{} looks like a depth map, but is taken as the colour image, which comes first", path.string());
    });
}

void warn_of_unknown_rig() {
    static std::once_flag said;
    std::call_once(said, [] { warn("no distances: disparity needs camera= and baseline=, or a stereo calibration="); });
}

bool states_units(const DepthUnits& units) { return units.scale || units.format != DepthFormat::plain; }

}  // namespace

FrameReader::FrameReader(std::span<const InputSpec> inputs, FrameSettings settings, Distances distances,
                         Backend* backend)
    : settings_(std::move(settings)), distances_(distances) {
    const bool uses_backend = backend != nullptr && settings_.second == Second::right;
    cameras_ = std::make_shared<Cameras>(settings_, uses_backend ? backend->make_stereo_matcher() : nullptr);
    const auto reads = [&](Source source) { return std::ranges::count(inputs, source, &InputSpec::source) > 0; };
    network_reads_ = {reads(Source::colour), reads(Source::depth), reads(Source::disparity), reads(Source::image)};
    const auto is_grey_input = [](const InputSpec& it) { return it.source == Source::colour && it.channels == 1; };
    reads_only_grey_ = network_reads_.colour && std::ranges::all_of(inputs, is_grey_input);
    const auto [colour, depth, disparity, image] = network_reads_;
    const bool range = depth || disparity;

    const Second asked = depth ? Second::depth : disparity ? Second::disparity : image ? Second::image : Second::depth;
    layout_.second = settings_.second.value_or(asked);
    layout_.second_is_stated = settings_.second.has_value();
    const bool second_is_image = layout_.second == Second::image;
    if (colour && image && range)
        fail("the cfg reads colour, depth and source=image, but a sample has at most two files");
    if (range ? second_is_image : colour && image && !second_is_image)
        fail("second={} cannot be turned into the {} that the cfg reads; change one of them", name_of(layout_.second),
             name_of(asked));

    const bool needs_second = range || (image && second_is_image);
    const bool needs_first = colour || (image && !second_is_image) || layout_.second == Second::right;
    if (needs_second)
        layout_.need = needs_first ? Need::both : Need::second;
    else if (distances == Distances::wanted && !second_is_image)
        layout_.need = Need::optional;
    layout_.second_is_stated |= layout_.need == Need::optional && states_units(settings_.depth_units);
}

void FrameReader::add_second(Frame& frame, const Raster& raster, const Path& path) const {
    switch (layout_.second) {
        case Second::depth: frame.depth = to_depth(raster, settings_.depth_units, path); break;
        case Second::disparity: frame.disparity = to_disparity(raster, path); break;
        case Second::image: frame.image = to_intensities(raster, path); break;
        case Second::right: break;  // interpret() matches it once it has the left image
    }
}

Frame FrameReader::interpret(Raster first, Raster second, const SampleFiles& files) const {
    Frame frame;
    if (!files.second.empty()) {
        check_pair(first, second, files, layout_.second, settings_.depth_units);
        add_second(frame, second, files.second);
    } else if (layout_.need == Need::second && !has_map_in_alpha(first)) {
        add_second(frame, first, files.first);
        return frame;
    } else if (layout_.need == Need::second || layout_.need == Need::both) {
        if (layout_.second == Second::right || layout_.second == Second::image || !has_map_in_alpha(first))
            fail(
                "{}: has no {} file; name it after this one, or give it the same name in a sibling folder (rgb and "
                "depth, left and right)",
                files.first.string(), name_of(layout_.second));
        add_second(frame, first, files.first);
    } else if (network_reads_.colour && states_units(settings_.depth_units) && looks_like_depth(first, files.first)) {
        warn_of_depth_as_picture(files.first);
    }
    const bool first_is_image = network_reads_.image && layout_.second != Second::image;
    const bool is_stereo = layout_.second == Second::right && !files.second.empty();
    if (first_is_image) frame.image = to_intensities(first, files.first);
    if (!first_is_image || is_stereo) frame.colour = to_colour(std::move(first), files.first);
    if (is_stereo) frame.disparity = cameras_->match(frame.colour, to_colour(std::move(second), files.second), files);
    return frame;
}

// Leaves the frame with the depth and the disparity that are wanted, whichever of them its files gave.
void FrameReader::supply_maps(Frame& frame, const SampleFiles& files) const {
    if (frame.depth.empty() && frame.disparity.empty()) return;
    const bool wants_depth = network_reads_.depth || distances_ == Distances::wanted;
    const bool lacks_one = frame.depth.empty() ? wants_depth : network_reads_.disparity;
    if (lacks_one && !cameras_->convert(frame, files)) {
        if (frame.depth.empty() && network_reads_.depth)
            fail(
                "{}: turning disparity into depth needs the stereo rig; give camera=fx,fy,cx,cy and baseline=, or a "
                "stereo calibration=",
                files.first.string());
        if (frame.disparity.empty())
            fail(
                "the cfg reads disparity; to make it from depth, give this camera's camera= or calibration=, and as "
                "baseline= that of the stereo rig that the model was trained on");
        if (layout_.need == Need::optional) warn_of_unknown_rig();
    }
    if (!wants_depth) frame.depth = {};
    if (!network_reads_.disparity) frame.disparity = {};
}

Frame FrameReader::read(const SampleFiles& files) const {
    Raster first = read_raster(files.first, reads_only_grey_);
    return read(std::move(first), files.second.empty() ? Raster() : read_raster(files.second), files);
}

Frame FrameReader::read(Raster first, Raster second, const SampleFiles& files) const {
    Frame frame = interpret(std::move(first), std::move(second), files);
    cameras_->align(frame, files);
    supply_maps(frame, files);
    return frame;
}

}  // namespace dusknet
