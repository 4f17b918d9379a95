#include <fmt/core.h>

#include <algorithm>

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

// One value for each channel, from a list of one or of all.
std::vector<float> per_channel(Section& section, std::string_view key, int channels, float fallback) {
    std::vector<float> values = section.numbers(key);
    if (values.size() <= 1) return std::vector(channels, values.empty() ? fallback : values[0]);
    if (std::ssize(values) != channels)
        section.reject(key, fmt::format("{} needs one number, or one for each of {} channels", key, channels));
    return values;
}

// (x - mean) / deviation. Folding it into a padded convolution would be wrong at the edges.
Value standardise(Builder& net, Value x, const op::Input& input) {
    std::vector<float> gains = input.deviation;
    for (float& gain : gains) gain = 1 / gain;
    return net.rescale(x, input.mean, gains);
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
    op::Input input{spec};
    if (section.has("mean") || section.has("deviation")) {
        input.mean = per_channel(section, "mean", spec.channels, 0);
        input.deviation = per_channel(section, "deviation", spec.channels, 1);
        if (std::ranges::max(input.mean) > 1)
            section.reject("mean", "inputs run from 0 to 1, so divide mean and deviation by 255");
        if (std::ranges::min(input.deviation) < 1e-6F) section.reject("deviation", "deviation must be above 0");
    }
    const Value x = net.emit(input, {}, {1, net.model().height, net.model().width, spec.channels});
    return input.mean.empty() ? x : standardise(net, x, input);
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

    const Value first = net.first_input();
    const int channels = first.shape.channels;
    if (section.integer("channels", {.fallback = channels}) != channels)
        section.reject("channels", fmt::format("source=first is the [net] input again, so set channels={}", channels));
    if (section.has("encoding"))
        section.reject("encoding", "source=first takes its encoding from [net]; remove the line");
    return first;
}

}  // namespace dusknet::layers
