#include "eval/result_files.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "eval/kitti.h"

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

std::string replaced(std::string text, char unwanted) {
    std::ranges::replace(text, unwanted, '_');
    return text;
}

Path kitti_file(const Path& folder, const Path& image) { return folder / (image.stem().string() + ".txt"); }

}  // namespace

ResultFormat result_format(const DataFile& data, const Path& first_image) {
    const std::string name =
        lower_case(data.eval.value_or(first_image.parent_path().filename() == "image_2" ? "kitti" : "voc"));
    if (name != "voc" && name != "coco" && name != "kitti") fail("eval={} is not one of voc, coco, kitti", name);
    return name == "voc" ? ResultFormat::voc : name == "coco" ? ResultFormat::coco : ResultFormat::kitti;
}

ResultFiles::ResultFiles(ResultFormat format, Path folder, std::span<const std::string> names,
                         std::span<const ListEntry> entries)
    : format_(format),
      folder_(std::move(folder)),
      names_(names),
      texts_(format == ResultFormat::voc ? names.size() : 1) {
    prepare_folder(folder_);
    std::map<std::string, Path> by_id;
    for (const ListEntry& entry : entries) {
        if (!entry.problem.empty()) continue;
        const Path& image = entry.files.first;
        const std::string id =
            format == ResultFormat::coco ? std::to_string(coco_image_id(image)) : image.stem().string();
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
            case ResultFormat::coco:
                texts_[0] += fmt::format(
                    R"({}{{"image_id":{}, "category_id":{}, "bbox":[{:f}, {:f}, {:f}, {:f}], "score":{:f}}})",
                    texts_[0].empty() ? "" : ",\n", coco_image_id(image), coco_category(class_id, names_.size()), left,
                    top, right - left, bottom - top, score);
                break;
        }
    }
    if (format_ == ResultFormat::kitti) write_file(kitti_file(folder_, image), own_file);
}

void ResultFiles::finish() {
    if (format_ == ResultFormat::coco) write_file(folder_ / "coco_results.json", "[\n" + texts_[0] + "\n]\n");
    if (format_ != ResultFormat::voc) return;
    for (size_t id = 0; id < names_.size(); ++id)
        write_file(folder_ / fmt::format("comp4_det_test_{}.txt", replaced(names_[id], '/')), texts_[id]);
}

}  // namespace dusknet
