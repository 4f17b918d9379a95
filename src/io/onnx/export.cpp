#include "io/onnx/export.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "io/json_text.h"
#include "io/onnx/decoding.h"
#include "io/onnx/network.h"

namespace dusknet::onnx {
namespace {

std::string_view name_of(Source source) {
    constexpr std::string_view names[] = {"colour", "depth", "disparity", "image"};
    return names[static_cast<int>(source)];
}

// Each input is named after its source: depth, and then depth2 and so on.
std::vector<std::string> input_names(const std::vector<InputSpec>& specs) {
    std::vector<std::string> names;
    for (auto spec = specs.begin(); spec != specs.end(); ++spec) {
        const auto earlier = std::ranges::count(specs.begin(), spec, spec->source, &InputSpec::source);
        names.push_back(fmt::format("{}{}", name_of(spec->source), earlier > 0 ? std::to_string(earlier + 1) : ""));
    }
    return names;
}

// Sets the metadata whose keys start with `prefix`.
struct Notes {
    Writer& to;
    std::string prefix;

    template <class T>
    void operator()(std::string_view key, const T& value) const {
        to.describe(prefix + std::string(key), fmt::to_string(value));
    }
};

void describe_depth(const Notes& note, const InputSpec& spec) {
    switch (spec.encoding) {
        case Encoding::hha:
            note("encoding", "hha");
            return note("formula",
                        "(310 / max(metres, 1), centimetres above the floor, degrees from normal to gravity + 38) / "
                        "255, within 0..1; holes are filled, and a void is (0, 0, 218) / 255");
        case Encoding::inverse:
            note("encoding", "inverse");
            note("min_depth", spec.min_depth);
            return note("formula",
                        fmt::format("min({} / metres, 1); holes are filled, and a void is 0", spec.min_depth));
        case Encoding::linear:
            note("encoding", "linear");
            note("max_depth", spec.max_depth);
            return note("formula",
                        fmt::format("min(metres / {}, 1); holes are filled, and a void is 1", spec.max_depth));
    }
}

void describe_input(const Notes& note, const InputSpec& spec) {
    note("source", name_of(spec.source));
    if (spec.source == Source::depth) return describe_depth(note, spec);
    if (spec.source == Source::disparity) {
        note("encoding", "disparity");
        note("max_disparity", spec.max_disparity);
        return note("formula",
                    fmt::format("min(pixels / ({} * the map's width), 1); no reading is 0", spec.max_disparity));
    }
    note("encoding", spec.channels == 3 ? "rgb" : spec.channels == 1 ? "grey" : "planes");
    note("formula", "value / the type's range, which is 255 for 8 bits");
}

// What a program needs to decode a raw output by itself.
void describe_head(const Notes& note, const DetectionHead& head, int group) {
    constexpr std::string_view codings[] = {"yolo", "ssd", "region"};
    note("coding", codings[static_cast<int>(head.coding)]);
    std::vector<std::string> anchors;
    for (int slot = 0; slot < head.slot_count; ++slot) {
        const int anchor = head.coding == Coding::ssd ? slot : head.mask[slot];
        anchors.push_back(fmt::format("[{}, {}]", head.anchor_width[anchor], head.anchor_height[anchor]));
    }
    note("anchors", fmt::format("[{}]", fmt::join(anchors, ", ")));
    switch (head.coding) {
        case Coding::yolo: note("scale_x_y", head.scale_x_y); return note("new_coords", head.new_coords);
        case Coding::region: return note("softmax", head.region.softmax);
        case Coding::ssd:
            note("step", fmt::format("[{}, {}]", head.step_x, head.step_y));
            note("clip", head.clips_priors);
            return note("group", group);
    }
}

void describe_job(const Notes& note, const Model& model, const std::vector<std::string>& names) {
    if (model.classes > 0) note("classes", model.classes);
    std::vector<std::string> quoted(names.size());
    std::ranges::transform(names, quoted.begin(), json_string);
    if (!names.empty()) note("names", fmt::format("[{}]", fmt::join(quoted, ", ")));
    if (model.graph.heads().empty()) return;
    note("letter_box", model.letterbox);
    note("nms_distance_exponent", model.nms_exponent);
    if (model.most_candidates < INT32_MAX) note("top_k", model.most_candidates);
    if (model.most_detections < INT32_MAX) note("keep_top_k", model.most_detections);
}

void write_raw_outputs(Writer& to, const Graph& graph, const std::vector<Tensor>& values) {
    const std::vector<int> nodes = graph.outputs(), heads = graph.heads();
    for (size_t i = 0; i < nodes.size(); ++i) {
        const std::string name = fmt::format("output{}", i);
        to.output(name, values[i], planar(graph.nodes[nodes[i]].shape));
        if (!heads.empty()) describe_head({to, name + "."}, graph.head(heads[i]), graph.group(heads[i]));
    }
}

}  // namespace

std::string export_model(const Path& path, const Model& model, const Weights& weights, const ExportSettings& settings) {
    const Graph& graph = model.graph;
    const std::vector<int> heads = graph.final_heads();
    if (settings.decodes && heads.empty() && graph.softmax() == nullptr)
        fail("{}: has no detection layer or [softmax], so there is nothing to decode; leave out -decode", model.origin);

    Writer to;
    const std::vector<InputSpec> specs = graph.input_specs();
    const std::vector<std::string> inputs = input_names(specs);
    for (size_t i = 0; i < specs.size(); ++i) describe_input({to, inputs[i] + "."}, specs[i]);
    describe_job({to, ""}, model, settings.names);

    const bool gives_boxes = settings.decodes && !heads.empty();
    const std::vector<Tensor> values = write_network(to, graph, weights, inputs, gives_boxes ? heads : graph.outputs());
    if (gives_boxes)
        write_boxes(to, graph, heads, values);
    else if (settings.decodes)
        write_probabilities(to, *graph.softmax(), values[0]);
    else
        write_raw_outputs(to, graph, values);
    to.save(path, settings.version);
    return to.interface();
}

}  // namespace dusknet::onnx
