#include "layers/read_model.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "core/text_file.h"
#include "layers/sections.h"

namespace dusknet {
namespace {

constexpr size_t most_layers = 4096;
constexpr int most_channels = 1 << 20;

struct SectionKind {
    std::string_view name;
    Value (*read)(Section&, Builder&);
    std::string_view alias = {};
};

constexpr SectionKind kinds[] = {
    {"input", layers::input},
    {"convolutional", layers::convolutional, "conv"},
    {"shortcut", layers::shortcut},
    {"route", layers::route},
    {"acw", layers::acw},
    {"scale_channels", layers::scale_channels},
    {"upsample", layers::upsample},
    {"maxpool", layers::maxpool, "max"},
    {"avgpool", layers::avgpool, "avg"},
    {"dropout", layers::dropout},
    {"l2norm", layers::l2norm},
    {"yolo", layers::yolo},
    {"ssd", layers::ssd},
    {"region", layers::region},
    {"sam", layers::sam},
    {"local_avgpool", layers::local_avgpool, "local_avg"},
    {"batchnorm", layers::batchnorm},
    {"reorg", layers::reorg},
    {"reorg3d", layers::reorg3d},
    {"crop", layers::crop},
    {"connected", layers::connected, "conn"},
    {"softmax", layers::softmax, "soft"},
    {"cost", layers::cost},
};

// Darknet's other sections, which are no misspelling of ours.
constexpr std::string_view left_out[] = {
    "rnn",       "gru",           "lstm",        "crnn",         "conv_lstm",     "history",         "local",
    "detection", "Gaussian_yolo", "contrastive", "lrn",          "normalization", "deconvolutional", "deconv",
    "iseg",      "logistic",      "activation",  "implicit_add", "implicit_mul",  "empty",           "silence"};

const SectionKind& kind_of(const Section& section) {
    std::vector<std::string> names;
    for (const SectionKind& kind : kinds) {
        if (section.type() == kind.name || (!kind.alias.empty() && section.type() == kind.alias)) return kind;
        names.emplace_back(kind.name);
    }
    if (section.type() == "net") fail("{}: a cfg has one [net]; start another stream with [input]", section.place());
    const std::string hint = std::ranges::count(left_out, section.type()) > 0 ? "" : suggestion(section.type(), names);
    fail("{}: [{}] is not a section that dusknet implements{}", section.place(), section.type(), hint);
}

void read_name(Section& section, Builder& net) {
    const auto name = section.text("name");
    if (!name) return;
    if (parse_number(*name) || name->find(',') != std::string::npos)
        section.reject("name", fmt::format("name={} would be mistaken for layer numbers; use a word", *name));
    const auto& layers = net.graph().layers;
    if (const auto other = std::ranges::find(layers, *name, &Layer::name); other != layers.end())
        section.reject("name", fmt::format("name={} is already used at {}", *name, other->place));
    net.layer().name = *name;
}

void read_learning_keys(Section& section, Builder& net) {
    int stop = 0;
    net.training_keys({&section}, [&] {
        net.layer().rate = section.number("learning_rate", {.fallback = 1, .min = 0});
        net.layer().passes_gradient = !section.flag("onlyforward");
        if (section.flag("dont_update") || !net.layer().passes_gradient) net.layer().rate = 0;
        stop = section.integer("stopbackward", {.fallback = 0, .min = 0});
    });
    net.refuse_in_training({"burnin_update", "train_only_bn"});
    if (stop > 1) net.model().training.pauses.push_back({net.layer_index(), stop});
    if (stop == 1)
        for (Layer& layer : net.graph().layers) layer.rate = 0;
}

void read_layer(Section& section, Builder& net) {
    const SectionKind& kind = kind_of(section);
    net.enter(section);
    net.graph().layers.push_back({.type = std::string(kind.name), .place = section.place()});
    read_name(section, net);
    read_learning_keys(section, net);
    net.layer().dontload = section.flag("dontload");
    net.layer().dontloadscales = section.flag("dontloadscales");
    const Value output = kind.read(section, net);
    net.layer().output = output.node;
    section.reject_unread_keys();
    if (output.shape.channels > most_channels)
        section.reject("",
                       fmt::format("gives {} channels, past the limit of {}", output.shape.channels, most_channels));
}

Model build(std::vector<Section> sections, const std::string& text, const std::string& origin) {
    Model model{.origin = origin, .text = text};
    Builder net(model);
    Section& first = sections[0];
    net.enter(first);
    model.width = first.integer("width", {.min = 1, .max = layers::longest_side});
    model.height = first.integer("height", {.min = 1, .max = layers::longest_side});
    model.letterbox = first.flag("letter_box");
    model.leaky_slope = first.number("leaky_slope", {.fallback = model.leaky_slope, .min = 0, .max = 1});
    layers::first_input(first, net);

    Section no_head("yolo", origin);
    const auto last_head = std::find_if(sections.rbegin(), sections.rend(), [](auto& it) {
        return it.type() == "yolo" || it.type() == "region" || it.type() == "ssd";
    });
    layers::read_training(first, last_head == sections.rend() ? no_head : *last_head, net);
    first.reject_unread_keys();
    for (size_t i = 1; i < sections.size(); ++i) read_layer(sections[i], net);
    const auto ending = std::ranges::find(model.graph.layers, "softmax", &Layer::type);
    if (ending != model.graph.layers.end() && ending->output != model.graph.layers.back().output)
        fail("{}: [softmax] ends a classifier, so only [cost] may follow it", ending->place);
    if (model.graph.softmax() != nullptr) {
        model.training.augmentation.scheme = Scheme::classifier;
        if (model.training.augmentation.mosaic)
            model.training_faults.push_back(
                first.message("mosaic", "a classifier trains on one image at a time; remove mosaic="));
    }
    return model;
}

std::vector<Section> checked_sections(const std::string& text, const std::string& origin) {
    std::vector<Section> sections = parse_sections(text, origin);
    if (sections.empty()) fail("{}: is empty; a cfg starts with [net]", origin);
    if (sections[0].type() != "net" && sections[0].type() != "network")
        fail("{}: a cfg starts with [net], not [{}]", sections[0].place(), sections[0].type());
    if (sections.size() == 1) fail("{}: has no layers after [net]; add a section such as [convolutional]", origin);
    if (sections.size() > most_layers + 1)
        fail("{}: has {} layers; the limit is {}", origin, sections.size() - 1, most_layers);
    for (size_t i = 1; i < sections.size(); ++i) kind_of(sections[i]);  // before its keys in [net] are complained of
    return sections;
}

}  // namespace

Model parse_model(const std::string& text, const std::string& origin) {
    return build(checked_sections(text, origin), text, origin);
}

Model read_model(const Path& cfg) { return parse_model(read_text(cfg), cfg.string()); }

Model resized(const Model& model, int width, int height) {
    std::vector<Section> sections = checked_sections(model.text, model.origin);
    sections[0].replace({"width", std::to_string(width), model.origin});
    sections[0].replace({"height", std::to_string(height), model.origin});
    Model other = build(std::move(sections), model.text, model.origin);
    if (!std::ranges::equal(other.graph.parameters, model.graph.parameters, {}, &Parameter::shape, &Parameter::shape))
        fail("{}: cannot run at {}x{}, since a [connected] layer's weights fit only {}x{}", model.origin, width, height,
             model.width, model.height);
    return other;
}

}  // namespace dusknet
