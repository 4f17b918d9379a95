#include "detect/saved_labels.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "core/error.h"
#include "core/text.h"
#include "dataset/labels.h"

namespace dusknet {
namespace {

std::string label_lines(std::vector<Detection> detections) {
    std::ranges::stable_sort(detections, std::greater(), &Detection::score);
    std::set<std::tuple<float, float, float, float>> written;
    std::string text;
    for (const auto& [class_id, score, box] : detections)
        if (written.emplace(box.x, box.y, box.width, box.height).second)
            text += fmt::format("{} {:.4f} {:.4f} {:.4f} {:.4f}\n", class_id, box.x, box.y, box.width, box.height);
    return text;
}

}  // namespace

void save_labels(const Path& image, std::span<const Detection> detections, bool overwrite) {
    const std::string text = label_lines({detections.begin(), detections.end()});
    const auto existing = find_label_file(image);
    if (existing && !overwrite && read_file(*existing) != text)
        fail("{}: already labels {}, and is kept; add -overwrite_labels to replace it", existing->string(),
             image.string());
    const bool is_text = existing && lower_case(existing->extension().string()) == ".txt";
    const Path path = is_text ? *existing : darknet_label_path(image);
    if (path.has_parent_path() && !std::filesystem::exists(path.parent_path())) prepare_folder(path.parent_path());
    write_file(path, text);
}

}  // namespace dusknet
