#include "dataset/labels.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "dataset/partners.h"

namespace dusknet {
namespace {

constexpr size_t darknet_fields = 5, kitti_fields = 15;

// Commas part the fields only where blanks do not: some labelling tools write 0,5 under a European locale.
std::vector<std::string_view> fields_of(std::string_view line) {
    line = line.substr(0, line.find('#'));
    const auto words = split(line, " \t;\""), pieces = split(line, " \t;\",");
    return words.size() == darknet_fields && pieces.size() > darknet_fields ? words : pieces;
}

float number(std::string_view field) {
    std::string text(field);
    std::ranges::replace(text, ',', '.');
    const auto value = parse_number(text);
    if (!value) fail("\"{:.40}\" is not a number; a label is: class x y width height", field);
    return static_cast<float>(*value);
}

Label darknet_label(std::span<const std::string_view> fields, int classes) {
    const float class_id = number(fields[0]);
    if (class_id < 0 || class_id >= classes || class_id != static_cast<int>(class_id))
        fail("has class {:g}, but the cfg has classes={}, counted from 0", class_id, classes);
    const Box box{number(fields[1]), number(fields[2]), number(fields[3]), number(fields[4])};
    if (std::max({box.x, box.y, box.width, box.height}) > 2)
        fail("the box {:g} {:g} {:g} {:g} seems to be in pixels; give its centre and size as fractions of the image",
             box.x, box.y, box.width, box.height);
    return {static_cast<int>(class_id), box};
}

KittiObject kitti_object(std::span<const std::string_view> fields) {
    if (fields.size() != kitti_fields)
        fail("has {} fields, where a KITTI label has {}: the type, truncation, occlusion, alpha, 4 edges and 7 in 3D",
             fields.size(), kitti_fields);
    std::vector<double> values{0};
    for (const std::string_view field : fields.subspan(1)) {
        const auto value = parse_number(field);
        if (!value) fail("\"{:.40}\" is not a number", field);
        values.push_back(*value);
    }
    return {lower_case(fields[0]), values[1], values[2], {values[4], values[5], values[6], values[7]}};
}

std::optional<Label> kitti_label(const KittiObject& object, std::span<const std::string> names,
                                 const std::function<Frame::Size()>& image_size) {
    const auto name = std::ranges::find(names, object.type, lower_case);
    if (name == names.end()) return {};
    const auto [width, height] = image_size();
    const auto [left, top, right, bottom] = object.box;
    return Label{static_cast<int>(name - names.begin()),
                 Box::from_edges(left / width, top / height, right / width, bottom / height)};
}

bool is_kitti_type(std::string_view word) {
    constexpr std::string_view types[] = {"car",     "van",  "truck", "pedestrian", "person_sitting",
                                          "cyclist", "tram", "misc",  "dontcare"};
    return std::ranges::count(types, lower_case(word)) > 0;
}

void add_clipped(LabelFile& file, Label label) {
    const Box box = label.box;
    if (box.width <= 0 || box.height <= 0) fail("the box's width and height must be above 0");
    const float overhang = std::max({-box.left(), -box.top(), box.right() - 1, box.bottom() - 1});
    if (overhang > 0) {
        label.box = Box::from_edges(std::max(box.left(), 0.F), std::max(box.top(), 0.F), std::min(box.right(), 1.F),
                                    std::min(box.bottom(), 1.F));
        if (label.box.width < box.width / 4 || label.box.height < box.height / 4)
            fail("the box lies outside the image; x and y are its centre, as fractions from 0 to 1");
    }
    constexpr float rounding = 1e-4F;
    if (overhang > rounding) ++file.clipped;
    file.labels.push_back(label);
}

}  // namespace

std::optional<Path> find_label_file(const Path& image) {
    const auto file_in = [&](const Path& folder) -> std::optional<Path> {
        for (const char* extension : {".txt", ".TXT"})
            if (Path path = folder / (image.stem().string() + extension); std::filesystem::exists(path)) return path;
        return {};
    };
    if (auto beside = file_in(image.parent_path())) return beside;
    constexpr std::string_view names[] = {"labels", "label_2", "Annotations", "Labels", "annotations"};
    const Path folder = image.has_parent_path() ? image.parent_path() : ".";
    for (const Path& sibling : sibling_folders(folder, names, [](const Path&) { return true; }))
        if (auto path = file_in(sibling)) return path;
    return {};
}

LabelFile read_labels(const Path& path, std::span<const std::string> names,
                      const std::function<Frame::Size()>& image_size) {
    LabelFile file;
    for (const Line& line : read_lines(path)) {
        const auto fields = fields_of(line.text);
        if (fields.empty()) continue;
        try {
            if (is_kitti_type(fields[0]) ? fields.size() != darknet_fields
                                         : fields.size() == kitti_fields && !parse_number(fields[0])) {
                if (const auto label = kitti_label(kitti_object(fields), names, image_size)) add_clipped(file, *label);
            } else if (fields.size() == darknet_fields) {
                add_clipped(file, darknet_label(fields, static_cast<int>(names.size())));
            } else {
                fail("\"{:.60}\" has {} fields, where a label has 5: class x y width height", line.text, fields.size());
            }
        } catch (const Error& error) {
            file.problems.push_back(fmt::format("{}:{}: {}", path.string(), line.number, error.what()));
        }
    }
    return file;
}

std::vector<KittiObject> read_kitti_objects(const Path& path) {
    std::vector<KittiObject> objects;
    for (const Line& line : read_lines(path)) {
        try {
            if (const auto fields = fields_of(line.text); !fields.empty()) objects.push_back(kitti_object(fields));
        } catch (const Error& error) {
            fail("{}:{}: {}", path.string(), line.number, error.what());
        }
    }
    return objects;
}

}  // namespace dusknet
