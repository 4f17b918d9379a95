#include "dataset/coco.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <unordered_map>

#include "core/error.h"
#include "core/mapped_file.h"
#include "core/text.h"
#include "core/text_file.h"

namespace dusknet {
namespace {

using nlohmann::json;

// The values that we use of an image, an annotation or a category. Files quote numbers or not, so all are text.
struct Record {
    std::map<std::string, std::string, std::less<>> fields;
    std::vector<std::string> bbox;

    std::string text(std::string_view key) const {
        const auto field = fields.find(key);
        return field == fields.end() ? "" : std::string(trim(field->second));
    }
    std::string required(std::string_view key) const {
        std::string value = text(key);
        if (value.empty()) fail("has no \"{}\"", key);
        return value;
    }
    bool is_set(std::string_view key) const {
        const std::string value = lower_case(text(key));
        return value == "true" || parse_number(value).value_or(0) != 0;
    }
};

// Hands over the objects in the top level's arrays one by one. As a tree, COCO's outlines would take gigabytes.
class RecordReader final : public json::json_sax_t {
public:
    using Receiver = std::function<void(const std::string& array, const Record&)>;
    RecordReader(const Path& path, Receiver receive) : path_(path), receive_(std::move(receive)) {}

    bool has_array(const std::string& name) const { return arrays_.contains(name); }

    bool null() override { return value(""); }
    bool boolean(bool it) override { return value(it ? "true" : "false"); }
    bool number_integer(number_integer_t it) override { return !is_wanted() || value(std::to_string(it)); }
    bool number_unsigned(number_unsigned_t it) override { return !is_wanted() || value(std::to_string(it)); }
    bool number_float(number_float_t it, const string_t& /*text*/) override {
        return !is_wanted() || value(fmt::format("{}", it));  // an id of 7.0 is 7
    }
    bool string(string_t& it) override { return value(it); }
    bool binary(binary_t& /*bytes*/) override { return true; }

    bool key(string_t& name) override {
        if (depth_ == top) array_ = name;
        if (depth_ == in_record) key_ = name;
        return true;
    }
    bool start_object(size_t /*size*/) override {
        if (++depth_ == in_record) record_ = {};
        return true;
    }
    bool end_object() override {
        if (depth_-- == in_record) receive_(array_, record_);
        return true;
    }
    bool start_array(size_t /*size*/) override {
        if (depth_++ == top && !arrays_.insert(array_).second)
            fail("{}: has \"{:.40}\" twice; join them into one array", path_.string(), array_);
        return true;
    }
    bool end_array() override {
        --depth_;
        return true;
    }
    bool parse_error(size_t /*position*/, const std::string& /*token*/, const json::exception& error) override {
        const std::string_view text = error.what();
        fail("{}: is not JSON in UTF-8: {:.200}", path_.string(), text.substr(text.find("] ") + 2));
    }

private:
    static constexpr int top = 1, in_record = 3;

    bool is_wanted() const { return depth_ == in_record || (depth_ == in_record + 1 && key_ == "bbox"); }

    bool value(const std::string& text) {
        if (depth_ == in_record) record_.fields[key_] = text;
        if (depth_ > in_record && is_wanted()) record_.bbox.push_back(text);
        return true;
    }

    const Path& path_;
    Receiver receive_;
    int64_t depth_ = 0;
    std::string array_, key_;
    std::set<std::string> arrays_;
    Record record_;
};

CocoSet::Image image_of(const Record& record) {
    CocoSet::Image image{record.required("id"), record.text("file_name")};
    if (image.file_name.empty()) fail("has no \"file_name\"");
    const Frame::Size size{parse_integer(record.text("width")).value_or(0),
                           parse_integer(record.text("height")).value_or(0)};
    if (size.width > 0 && size.height > 0) image.size = size;
    return image;
}

CocoSet::Annotation annotation_of(const Record& record, size_t number) {
    std::vector<double> box;
    for (const std::string& text : record.bbox)
        if (const auto value = parse_number(trim(text))) box.push_back(*value);
    if (box.size() != 4 || record.bbox.size() != 4) fail("needs \"bbox\": [left, top, width, height], in pixels");
    const bool is_difficult = record.is_set("ignore") || record.is_set("difficult");
    return {number,
            record.required("category_id"),
            {box[0], box[1], box[0] + box[2], box[1] + box[3]},
            record.is_set("iscrowd") ? Standing::crowd
            : is_difficult           ? Standing::difficult
                                     : Standing::ordinary,
            parse_number(record.text("area"))};
}

}  // namespace

bool is_coco_file(const Path& path) { return lower_case(path.extension().string()) == ".json"; }

CocoSet read_coco(const Path& path) {
    const std::string origin = path.string();
    const MappedFile file(path);
    const std::string_view text = file.bytes();
    require_text(text.substr(0, 64), origin);

    CocoSet set{path};
    std::unordered_map<std::string, size_t> places;  // of images, by id
    std::unordered_map<std::string, std::vector<CocoSet::Annotation>> by_image;
    std::map<std::string, size_t> counts;
    RecordReader reader(path, [&](const std::string& array, const Record& record) {
        const size_t number = ++counts[array];
        try {
            if (array == "images") {
                set.images.push_back(image_of(record));
                if (!places.emplace(set.images.back().id, number - 1).second) fail("repeats an earlier one's id");
            } else if (array == "categories") {
                if (!set.categories.emplace(record.required("id"), record.required("name")).second)
                    fail("repeats an earlier one's id");
            } else if (array == "annotations") {
                auto& annotations = by_image[record.required("image_id")];
                if (annotations.size() == most_boxes) fail("is past the limit of {} boxes in an image", most_boxes);
                annotations.push_back(annotation_of(record, number));
            }
        } catch (const Error& error) {
            fail("{}: number {} of \"{}\" {}", origin, number, array, error.what());
        }
    });
    json::sax_parse(text.begin(), text.end(), &reader, json::input_format_t::json, true, /*ignore_comments=*/true);
    if (!reader.has_array("images"))
        fail(R"({}: is not in COCO's form, an object with the arrays "images", "annotations" and "categories")",
             origin);

    for (auto& [id, annotations] : by_image) {
        const auto place = places.find(id);
        if (place == places.end())
            fail(R"({}: number {} of "annotations" has image_id {:.40}, which "images" lacks)", origin,
                 annotations[0].number, id);
        set.images[place->second].annotations = std::move(annotations);
    }
    return set;
}

// COCO's own layout is annotations/instances_val2017.json beside val2017/, which Darknet keeps in images/.
Path coco_image_folder(const CocoSet& set) {
    Path here = set.path.parent_path();
    const std::string stem = set.path.stem().string(), split = stem.substr(stem.rfind('_') + 1);
    const Path above =
        here.empty() || here.filename() == "." || here.filename() == ".." ? here / ".." : here.parent_path();
    std::vector<Path> folders;
    for (const std::string& part : {stem, split, std::string()})
        for (const Path& root : {here, above})
            for (const char* images : {"", "images", "rgb", "data", "JPEGImages"})
                folders.insert(folders.end(), {root / images / part, root / part / images});
    constexpr size_t most_tried = 20;
    for (size_t i = 0; i < std::min(set.images.size(), most_tried); ++i) {
        std::string name = set.images[i].file_name;
        std::ranges::replace(name, '\\', '/');
        for (const Path& folder : folders)
            if (std::error_code absent; std::filesystem::is_regular_file(folder / name, absent)) return folder;
    }
    return here;
}

LabelFile coco_labels(const CocoSet& set, size_t index, std::span<const std::string> names,
                      const std::function<Frame::Size()>& image_size) {
    const CocoSet::Image& image = set.images[index];
    LabelFile file{.size = image.size};
    for (const auto& [number, category, box, standing, area] : image.annotations) {
        try {
            const auto name = set.categories.find(category);
            if (name == set.categories.end()) fail("has category_id {:.40}, which \"categories\" lacks", category);
            const auto class_id = find_class(name->second, names);
            if (!class_id)
                file.strangers.push_back(name->second);
            else if (box.left == box.right || box.top == box.bottom)  // COCO itself has a few
                ++file.empty;
            else if (box.right <= 1 && box.bottom <= 1)
                fail("the box seems to be in fractions, where COCO's are in pixels");
            else
                file.add(*class_id, box, image.size ? *image.size : image_size(), standing);
        } catch (const Error& error) {
            file.problems.push_back(fmt::format("{}: number {} of \"annotations\", in {}: {}", set.path.string(),
                                                number, image.file_name, error.what()));
        }
    }
    return file;
}

}  // namespace dusknet
