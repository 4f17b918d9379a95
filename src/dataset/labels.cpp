#include "dataset/labels.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "core/unicode.h"
#include "dataset/partners.h"
#include "dataset/voc_labels.h"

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

bool is_kitti_type(std::string_view word) {
    constexpr std::string_view types[] = {"car",     "van",  "truck", "pedestrian", "person_sitting",
                                          "cyclist", "tram", "misc",  "dontcare"};
    return std::ranges::count(types, lower_case(word)) > 0;
}

std::string plain_name(std::string_view name) {
    std::string plain = case_folded(name);
    std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '_'; });
    constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
        {"motorcycle", "motorbike"}, {"airplane", "aeroplane"}, {"couch", "sofa"}, {"tv", "tvmonitor"}};
    for (const auto& [coco, darknet] : synonyms)
        if (plain == coco) return std::string(darknet);
    return plain;
}

// A list's images mostly share a folder, and working these out takes longer than reading a label file.
const std::vector<Path>& label_folders(const Path& images) {
    thread_local std::pair<Path, Path> last;
    thread_local std::vector<Path> folders;
    const Path own = images.empty() ? "." : images;
    if (std::pair asked(images, std::filesystem::absolute(own)); asked != last) {
        constexpr std::string_view names[] = {"labels", "label_2", "Annotations", "Labels", "annotations", "label"};
        folders = sibling_folders(own, names, [](const Path&) { return true; });
        folders.insert(folders.begin(), images);
        for (const std::string_view name : names) folders.push_back(own / name);
        last = std::move(asked);
    }
    return folders;
}

}  // namespace

void LabelFile::add(Label label, Standing standing) {
    const Box box = label.box;
    constexpr float thinnest = 1e-6F;  // of the image; losses divide by a box's area
    if (!(box.width >= thinnest && box.height >= thinnest)) fail("the box's width and height must be above 0");
    const float overhang = std::max({-box.left(), -box.top(), box.right() - 1, box.bottom() - 1});
    if (overhang > 0) {
        label.box = Box::from_edges(std::max(box.left(), 0.F), std::max(box.top(), 0.F), std::min(box.right(), 1.F),
                                    std::min(box.bottom(), 1.F));
        if (!(label.box.width >= box.width / 4 && label.box.height >= box.height / 4))
            fail("the box lies outside the image: its centre is at {:.3g} of the width and {:.3g} of the height", box.x,
                 box.y);
    }
    constexpr float rounding = 1e-4F;
    if (overhang > rounding) ++clipped;
    (standing == Standing::ordinary ? labels : standing == Standing::crowd ? crowds : difficult).push_back(label);
}

void LabelFile::add(int class_id, PixelBox box, Frame::Size image, Standing standing) {
    const auto fraction = [](double pixels, int side) { return float(std::clamp(pixels / side, -1e6, 1e6)); };
    add({class_id, Box::from_edges(fraction(box.left, image.width), fraction(box.top, image.height),
                                   fraction(box.right, image.width), fraction(box.bottom, image.height))},
        standing);
}

std::optional<int> find_class(std::string_view name, std::span<const std::string> names) {
    auto found = std::ranges::find(names, name);
    if (found == names.end()) found = std::ranges::find(names, plain_name(name), plain_name);
    return found == names.end() ? std::nullopt : std::optional<int>(found - names.begin());
}

std::optional<std::string> size_problem(const Path& image, Frame::Size labelled, Frame::Size found) {
    const double expected_height = double(found.width) * labelled.height / labelled.width;
    if (std::abs(found.height - expected_height) <= 1 + 0.01 * expected_height) return {};
    return fmt::format("{}: is {}x{}, but its labels are for {}x{}; was it cropped, or turned by its EXIF orientation?",
                       image.string(), found.width, found.height, labelled.width, labelled.height);
}

std::optional<Path> find_label_file(const Path& image) {
    const auto file_in = [&](const Path& folder, const auto& extensions) -> std::optional<Path> {
        std::error_code absent;
        for (const char* extension : extensions)
            if (Path path = folder / (image.stem().string() + extension); std::filesystem::exists(path, absent))
                return path;
        return {};
    };
    constexpr const char *text[] = {".txt", ".TXT"}, *xml[] = {".xml", ".XML"};
    if (auto beside = file_in(image.parent_path(), text)) return beside;

    for (const auto* extensions : {&text, &xml})
        for (const Path& folder : label_folders(image.parent_path()))
            if (auto path = file_in(folder, *extensions)) return path;
    return {};
}

Path darknet_label_path(const Path& image) {
    std::string path = Path(image).replace_extension(".txt").string();
    for (const std::string part : {"train2014", "val2014", "train2017", "val2017"})
        if (const size_t at = ("/" + path).find("/images/" + part + "/"); at != std::string::npos)
            return path.replace(at, std::string_view("images").size(), "labels");
    if (const size_t at = ("/" + path).find("/JPEGImages/"); at != std::string::npos)
        path.replace(at, std::string_view("JPEGImages").size(), "labels");
    return path;
}

LabelFile read_labels(const Path& path, std::span<const std::string> names,
                      const std::function<Frame::Size()>& image_size) {
    if (lower_case(path.extension().string()) == ".xml") return read_voc_labels(path, names, image_size);
    const std::vector<Line> lines = read_lines(path);
    if (lines.size() > most_boxes) fail("{}: is past the limit of {} boxes in an image", path.string(), most_boxes);
    LabelFile file;
    for (const Line& line : lines) {
        const auto fields = fields_of(line.text);
        if (fields.empty()) continue;
        try {
            if (is_kitti_type(fields[0]) ? fields.size() != darknet_fields || path.parent_path().filename() == "label_2"
                                         : fields.size() == kitti_fields && !parse_number(fields[0])) {
                const KittiObject object = kitti_object(fields);
                file.is_kitti = true;
                if (const auto class_id = find_class(object.type, names))
                    file.add(*class_id, object.box, image_size());
                else if (object.type != "dontcare")
                    file.strangers.emplace_back(fields[0]);
            } else if (fields.size() == darknet_fields) {
                file.add(darknet_label(fields, static_cast<int>(names.size())));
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
