#include "dataset/voc_labels.h"

#include <algorithm>
#include <pugixml.hpp>

#include "core/error.h"
#include "core/text.h"
#include "core/text_file.h"
#include "io/lettering.h"

namespace dusknet {
namespace {

using pugi::xml_node;

// By its name without a namespace prefix.
bool is_named(xml_node node, std::string_view name) {
    const std::string_view whole = node.name();
    return lower_case(whole.substr(whole.find(':') + 1)) == name;
}

xml_node child(xml_node parent, std::string_view name) {
    return parent.find_child([&](xml_node node) { return is_named(node, name); });
}

// A comment or a CDATA section parts an element's text into several nodes.
std::string text_of(xml_node parent, std::string_view name) {
    std::string text;
    for (const xml_node piece : child(parent, name)) text += piece.value();
    return std::string(trim(text));
}

double number(xml_node parent, std::string_view name) {
    const std::string text = text_of(parent, name);
    const auto value = parse_number(text);
    if (!value) fail("<{}> needs a number of pixels such as 120 or 120.5, not \"{:.40}\"", name, text);
    return *value;
}

bool is_difficult(xml_node object) {
    const std::string text = lower_case(text_of(object, "difficult"));
    if (const auto value = parse_number(text)) return *value != 0;
    if (text == "true" || text == "yes") return true;
    if (text.empty() || text == "false" || text == "no" || text == "unspecified") return false;
    fail("<difficult> is 0 or 1, not \"{:.40}\"", text);
}

// LabelImg writes a size of 0 for an image that it could not measure.
std::optional<Frame::Size> stated_size(xml_node root) {
    const xml_node size = child(root, "size");
    if (text_of(size, "width").empty() || text_of(size, "height").empty()) return {};
    const auto side = [&](const char* name) { return static_cast<int>(std::clamp(number(size, name), 0.0, 1e9)); };
    const Frame::Size stated{side("width"), side("height")};
    return stated.width > 0 && stated.height > 0 ? std::optional(stated) : std::nullopt;
}

// `origin` is the number of the first pixel.
PixelBox box_of(xml_node object, double origin) {
    const xml_node box = child(object, "bndbox");
    if (!box) fail("the object has no <bndbox>; export the labels as upright boxes");
    const PixelBox edges{number(box, "xmin") - origin, number(box, "ymin") - origin, number(box, "xmax") - origin,
                         number(box, "ymax") - origin};
    if (edges.right <= 1 && edges.bottom <= 1) fail("the box seems to be in fractions, where VOC's are in pixels");
    return edges;
}

// Finds the lines of rising offsets, in one pass over the text.
class LineCounter {
public:
    explicit LineCounter(std::string_view text) : text_(text) {}

    int at(ptrdiff_t offset) {
        for (; passed_ < std::min(offset, std::ssize(text_)); ++passed_) line_ += text_[passed_] == '\n' ? 1 : 0;
        return line_;
    }

private:
    std::string_view text_;
    ptrdiff_t passed_ = 0;
    int line_ = 1;
};

}  // namespace

LabelFile read_voc_labels(const Path& path, std::span<const std::string> names,
                          const std::function<Frame::Size()>& image_size) {
    constexpr size_t largest_file = largest_text_file / 16;
    const std::string origin = path.string();
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > largest_file)
        fail("{}: is past the limit of {} MiB for one image's labels", origin, largest_file >> 20);
    const std::string text = read_file(path);
    LineCounter lines(text);
    pugi::xml_document document;
    if (const auto parsed = document.load_buffer(text.data(), text.size()); !parsed)
        fail("{}:{}: is not well-formed XML ({}); export it again", origin, lines.at(parsed.offset),
             lower_case(parsed.description()));
    const xml_node root = document.document_element();
    if (!is_named(root, "annotation") || root.next_sibling())
        fail("{}: VOC's labels are one <annotation> element, but this is <{:.40}>{}; export them as PASCAL VOC", origin,
             root.name(), root.next_sibling() ? " and more" : "");

    LabelFile file;
    const auto attempt = [&](xml_node node, const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            file.problems.push_back(fmt::format("{}:{}: {}", origin, lines.at(node.offset_debug()), error.what()));
        }
    };
    attempt(child(root, "size"), [&] { file.size = stated_size(root); });
    // PASCAL's own files count pixels from 1. Labelling tools count from 0.
    const bool is_pascal = text_of(child(root, "source"), "database").starts_with("The VOC20");
    size_t count = 0;
    for (const xml_node object : root) {
        if (is_named(object, "objects") || is_named(object, "outputs"))
            fail("{}: keeps its boxes in <{}>, where VOC has an <object> for each", origin, object.name());
        if (!is_named(object, "object")) continue;
        if (++count > most_boxes) fail("{}: is past the limit of {} boxes in an image", origin, most_boxes);
        attempt(object, [&] {
            const std::string name = text_of(object, "name");
            if (name.empty()) fail("the object has no <name>");
            if (!decode_utf8(name)) fail("the object's name is not UTF-8; save the file in that encoding");
            const auto class_id = find_class(name, names);
            if (!class_id) return file.strangers.push_back(name);
            file.add(*class_id, box_of(object, is_pascal ? 1 : 0), file.size ? *file.size : image_size(),
                     is_difficult(object) ? Standing::difficult : Standing::ordinary);
        });
    }
    return file;
}

}  // namespace dusknet
