#include "dataset/partners.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

namespace fs = std::filesystem;

std::vector<std::string_view> folder_names(Second second) {
    switch (second) {
        case Second::depth: return {"depth", "Depth"};
        case Second::disparity: return {"disparity", "Disparity"};
        case Second::right: return {"right", "Right", "image_3"};
        case Second::image: return {"thermal", "infrared", "ir", "hha"};
    }
    return {};
}

std::optional<Path> existing_sibling(const Path& folder, Second second) {
    for (const Path& sibling : sibling_folders(folder, folder_names(second), is_colour_folder))
        if (fs::is_directory(sibling)) return sibling;
    return {};
}

// color_0001 and 0001-depth both become 0001.
std::string plain_stem(const Path& file) {
    std::string stem = lower_case(file.stem().string());
    for (const std::string_view word : {"colour", "color", "rgb", "left", "depth", "disparity", "right"})
        if (const size_t at = stem.find(word); at != std::string::npos) stem.erase(at, word.size());
    std::string plain;
    for (const std::string_view piece : split(stem, "_-. ")) plain.append(piece).push_back(' ');
    return plain;
}

}  // namespace

std::optional<double> time_stamp_seconds(const Path& file) {
    const std::string stem = file.stem().string();
    const size_t last = stem.find_last_of("0123456789");
    if (last == std::string::npos) return {};
    std::string_view digits = std::string_view(stem).substr(0, last + 1);
    digits.remove_prefix(digits.find_last_not_of("0123456789.") + 1);
    digits.remove_prefix(digits.find_first_not_of('.'));
    const auto value = parse_number(digits);
    if (!value) return {};
    // Since 2001, Unix time has been 1.x times 10^9 in seconds, 10^12 in milliseconds, and so on.
    for (const double ticks_a_second : {1.0, 1e3, 1e6, 1e9}) {
        const double seconds = *value / ticks_a_second;
        if (seconds >= 1e9 && seconds < 2e9) return seconds;
    }
    return digits.find('.') != std::string_view::npos ? value : std::nullopt;
}

bool is_colour_folder(const Path& folder) {
    constexpr std::string_view names[] = {"rgb", "color", "colour", "images", "jpegimages", "left", "image_2"};
    return std::ranges::count(names, lower_case(folder.filename().string())) > 0;
}

std::vector<Path> sibling_folders(const Path& folder, std::span<const std::string_view> names,
                                  bool (*may_replace)(const Path& ancestor)) {
    std::vector<Path> siblings;
    Path ancestor = fs::absolute(folder / ".").lexically_normal().parent_path(), below;
    for (; ancestor.has_relative_path(); ancestor = ancestor.parent_path()) {
        if (may_replace(ancestor))
            for (const std::string_view name : names) siblings.push_back(ancestor.parent_path() / name / below);
        // KITTI's archives, each unpacked into its own folder: data_object_label_2/training/label_2
        if (ancestor.filename() == "data_object_image_2" && !below.empty()) {
            for (const std::string_view name : names)
                siblings.push_back(ancestor.parent_path() / fmt::format("data_object_{}", name) / *below.begin() /
                                   name);
        }
        below = ancestor.filename() / below;
    }
    return siblings;
}

FolderIndex::FolderIndex(const Path& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const bool hidden = entry.path().filename().string().starts_with('.');
        if (!hidden && has_image_extension(entry.path())) files_.push_back(entry.path());
    }
    std::ranges::sort(files_, [](const Path& a, const Path& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; });
    for (size_t i = 0; i < files_.size(); ++i) {
        by_stem_.emplace(files_[i].stem().string(), i);
        by_plain_stem_.emplace(plain_stem(files_[i]), i);
        if (const auto time = time_stamp_seconds(files_[i])) by_time_.emplace(*time, i);
    }
}

std::optional<FolderIndex::Match> FolderIndex::match(const Path& colour) const {
    for (const auto& [first, end] :
         {by_stem_.equal_range(colour.stem().string()), by_plain_stem_.equal_range(plain_stem(colour))}) {
        if (first == end) continue;
        if (std::next(first) != end)
            fail("{}: could go with {} or with {}; remove one, or list both files of the pair", colour.string(),
                 files_[first->second].string(), files_[std::next(first)->second].string());
        return Match{first->second};
    }
    const auto time = time_stamp_seconds(colour);
    if (!time) return {};
    std::optional<Match> nearest;
    const auto end = by_time_.upper_bound(*time + longest_gap_seconds);
    for (auto near = by_time_.lower_bound(*time - longest_gap_seconds); near != end; ++near) {
        const double gap = std::abs(near->first - *time);
        if (!nearest || gap < nearest->gap_seconds) nearest = Match{near->second, gap};
    }
    return nearest;
}

std::optional<Path> PartnerFinder::folder_for(const Path& colour_folder) const {
    using Need = SampleLayout::Need;
    if (layout_.need == Need::first || (layout_.need == Need::optional && !layout_.second_is_stated)) return {};
    if (auto folder = existing_sibling(colour_folder, layout_.second)) return folder;
    if (layout_.need == Need::optional) return {};
    for (const Second other : {Second::depth, Second::disparity, Second::right}) {
        auto folder = existing_sibling(colour_folder, other);
        if (!folder) continue;
        // A folder's name may be loose, but it must not decide how the values are read.
        const bool settled = layout_.second_is_stated || layout_.second == Second::image;
        if (!settled)
            fail("{}: is not {}, which the cfg reads; put second={} in the .data file to have it converted",
                 folder->string(), name_of(layout_.second), name_of(other));
        if (other != Second::right && layout_.second != Second::right) return folder;
    }
    return {};
}

Path PartnerFinder::partner_of(const Path& colour) {
    const auto folder = folder_for(colour.has_parent_path() ? colour.parent_path() : ".");
    if (!folder) return {};
    // A camera may still be filling the folder while its frames are piped to us.
    const auto changed = fs::last_write_time(*folder);
    auto listing = listings_.find(*folder);
    if (listing == listings_.end() || listing->second.changed != changed)
        listing = listings_.insert_or_assign(*folder, Listing{FolderIndex(*folder), changed}).first;
    const FolderIndex& index = listing->second.index;
    const auto match = index.match(colour);
    return match ? index.files()[match->index] : Path();
}

}  // namespace dusknet
