#include "eval/result_files.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "dataset/coco.h"
#include "eval/pixel_box.h"
#include "io/json_text.h"

namespace dusknet {
namespace {

// The number that ends a name such as COCO_val2014_000000000042.jpg.
int coco_image_id(const Path& image) {
    const std::string stem = image.stem().string();
    const auto id = parse_integer(std::string_view(stem).substr(stem.find_last_not_of("0123456789") + 1));
    if (!id) fail("{}: COCO's results need an image's name to end in its id, such as 000042.jpg", image.string());
    return *id;
}

// COCO's 80 classes are numbered from 1 to 90, with gaps.
int coco_category(int class_id, size_t classes) {
    int category = class_id + 1;
    if (classes != 80) return category;
    for (const int gap : {12, 26, 29, 30, 45, 66, 68, 69, 71, 83}) category += category >= gap ? 1 : 0;
    return category;
}

std::string json_id(const std::string& id) {
    const bool is_number = id.find_first_not_of("0123456789") == std::string::npos && (id[0] != '0' || id == "0");
    return is_number ? id : json_string(id);
}

// The list's own if it is COCO's JSON, and then empty for a class that it lacks.
std::vector<std::string> category_ids(std::span<const std::string> names, const CocoSet* coco) {
    std::vector<std::string> ids(names.size());
    if (coco == nullptr || coco->categories.empty()) {
        for (int id = 0; id < std::ssize(names); ++id) ids[id] = std::to_string(coco_category(id, names.size()));
        return ids;
    }
    for (const auto& [id, name] : coco->categories)
        if (const auto class_id = find_class(name, names)) ids[*class_id] = json_id(id);
    if (std::ranges::all_of(ids, &std::string::empty))
        fail("{}: none of its categories is in the names= file", coco->path.string());
    return ids;
}

std::string replaced(std::string text, char unwanted) {
    std::ranges::replace(text, unwanted, '_');
    return text;
}

Path kitti_file(const Path& folder, const Path& image) { return folder / (image.stem().string() + ".txt"); }

}  // namespace

ResultFormat result_format(const DataFile& data, const Listing& listing) {
    const bool is_kitti = listing.entries[0].files.first.parent_path().filename() == "image_2";
    const std::string name = lower_case(data.eval.value_or(listing.coco ? "coco" : is_kitti ? "kitti" : "voc"));
    if (name != "voc" && name != "coco" && name != "kitti") fail("eval={} is not one of voc, coco, kitti", name);
    return name == "voc" ? ResultFormat::voc : name == "coco" ? ResultFormat::coco : ResultFormat::kitti;
}

ResultFiles::ResultFiles(ResultFormat format, Path folder, std::span<const std::string> names, const Listing& listing,
                         const std::optional<std::string>& prefix)
    : format_(format),
      folder_(std::move(folder)),
      prefix_(prefix.value_or(format == ResultFormat::coco ? "coco_results" : "comp4_det_test_")),
      names_(names),
      texts_(format == ResultFormat::voc ? names.size() : 1) {
    prepare_folder(folder_);
    std::map<std::string, Path> by_id;
    if (format == ResultFormat::coco) category_ids_ = category_ids(names, listing.coco.get());
    for (size_t i = 0; i < listing.entries.size(); ++i) {
        if (!listing.entries[i].problem.empty()) continue;
        const Path& image = listing.entries[i].files.first;
        const std::string id = format != ResultFormat::coco ? image.stem().string()
                               : listing.coco               ? json_id(listing.coco->images[i].id)
                                                            : std::to_string(coco_image_id(image));
        image_ids_[image] = id;
        if (const auto [earlier, is_new] = by_id.emplace(id, image); !is_new)
            fail("{} and {} would both be \"{}\" in the results; rename or remove one", earlier->second.string(),
                 image.string(), id);
        if (format != ResultFormat::kitti) continue;
        std::error_code absent;
        if (std::filesystem::equivalent(kitti_file(folder_, image), find_label_file(image).value_or(""), absent))
            fail("{}: holds the labels, which the results would replace; choose another results= folder",
                 folder_.string());
    }
}

void ResultFiles::add(const Path& image, Frame::Size size, std::span<const Detection> detections) {
    std::string own_file;
    for (const auto& [class_id, score, box] : detections) {
        const auto [left, top, right, bottom] = in_pixels(box, size.width, size.height);
        switch (format_) {
            case ResultFormat::kitti:
                own_file +=
                    fmt::format("{} -1 -1 -10 {:.2f} {:.2f} {:.2f} {:.2f} -1 -1 -1 -1000 -1000 -1000 -10 {:f}\n",
                                replaced(names_[class_id], ' '), left, top, right, bottom, score);
                break;
            case ResultFormat::voc:  // whose pixels count from 1
                texts_[class_id] +=
                    fmt::format("{} {:f} {:f} {:f} {:f} {:f}\n", image.stem().string(), score, left + 1, top + 1,
                                std::min<double>(right + 1, size.width), std::min<double>(bottom + 1, size.height));
                break;
            case ResultFormat::coco:  // with the whole score, since rounding would make ties and so change AP
                if (category_ids_[class_id].empty()) break;
                texts_[0] +=
                    fmt::format(R"({}{{"image_id":{}, "category_id":{}, "bbox":[{:f}, {:f}, {:f}, {:f}], "score":{}}})",
                                texts_[0].empty() ? "" : ",\n", image_ids_.at(image), category_ids_[class_id], left,
                                top, right - left, bottom - top, score);
                break;
        }
    }
    if (format_ == ResultFormat::kitti) write_file(kitti_file(folder_, image), own_file);
}

void ResultFiles::finish() {
    if (format_ == ResultFormat::coco) write_file(folder_ / (prefix_ + ".json"), "[\n" + texts_[0] + "\n]\n");
    if (format_ != ResultFormat::voc) return;
    for (size_t id = 0; id < names_.size(); ++id)
        write_file(folder_ / fmt::format("{}{}.txt", prefix_, replaced(names_[id], '/')), texts_[id]);
}

}  // namespace dusknet
