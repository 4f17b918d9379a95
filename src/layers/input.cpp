#include <fmt/core.h>

#include "layers/sections.h"

namespace dusknet::layers {
namespace {

// Empty for source=first.
std::optional<Source> read_source(Section& section, Source fallback) {
    return section.choice<std::optional<Source>>("source", fallback,
                                                 {{"colour", Source::colour},
                                                  {"color", Source::colour},
                                                  {"depth", Source::depth},
                                                  {"disparity", Source::disparity},
                                                  {"image", Source::image},
                                                  {"first", std::nullopt}});
}

InputSpec read_spec(Section& section, Source source) {
    InputSpec spec{.source = source};
    const bool is_depth = source == Source::depth;
    spec.encoding = section.choice<Encoding>(
        "encoding", Encoding::hha,
        {{"hha", Encoding::hha}, {"inverse", Encoding::inverse}, {"linear", Encoding::linear}});
    if (!is_depth && section.has("encoding"))
        section.reject("encoding", "encoding= is for source=depth; other sources are only scaled, so remove the line");
    const bool is_one_signal = source == Source::disparity || (is_depth && spec.encoding != Encoding::hha);
    spec.channels = section.integer("channels", {.fallback = is_one_signal ? 1 : 3, .min = 1, .max = longest_side});
    if (is_depth && spec.channels != 3 && !section.has("encoding")) spec.encoding = Encoding::inverse;
    spec.min_depth = section.number("min_depth", {.fallback = spec.min_depth, .min = 1e-3F});
    spec.max_depth = section.number("max_depth", {.fallback = spec.max_depth, .min = 1e-3F});
    spec.max_disparity = section.number("max_disparity", {.fallback = spec.max_disparity, .min = 1e-3F, .max = 1});
    return spec;
}

Value emit_input(Section& section, Builder& net, Source source) {
    const InputSpec spec = read_spec(section, source);
    // `forward` and `bench` take any tensor, so these stop only the commands that read images.
    const auto fault = [&](std::string_view text) {
        net.model().input_faults.push_back(
            section.message("channels", fmt::format("channels={}, but {}", spec.channels, text)));
    };
    if (source == Source::depth && spec.encoding == Encoding::hha && spec.channels != 3)
        fault("HHA has 3; set channels=3, or encoding=inverse");
    if ((source == Source::colour || source == Source::image) && spec.channels != 1 && spec.channels != 3)
        fault("an image gives 1 or 3; depth comes in through an [input] section of its own");
    return net.emit(op::Input{spec}, {}, {1, net.model().height, net.model().width, spec.channels});
}

}  // namespace

Value first_input(Section& section, Builder& net) {
    const auto source = read_source(section, Source::colour);
    if (!source) section.reject("source", "source=first belongs in a later [input] section");
    return emit_input(section, net, *source);
}

// [input] starts another stream.
Value input(Section& section, Builder& net) {
    const auto source = read_source(section, Source::depth);
    net.layer().detail = section.text("source").value_or("depth");
    if (const auto encoding = section.text("encoding")) net.layer().detail += " " + *encoding;
    if (source) return emit_input(section, net, *source);

    const Value first = net.value(0);
    const int channels = first.shape.channels;
    if (section.integer("channels", {.fallback = channels}) != channels)
        section.reject("channels", fmt::format("source=first is the [net] input again, so set channels={}", channels));
    if (section.has("encoding"))
        section.reject("encoding", "source=first takes its encoding from [net]; remove the line");
    return first;
}

}  // namespace dusknet::layers
