#include "dataset/partners.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <functional>

#include "core/error.h"
#include "core/notice.h"
#include "core/text.h"
#include "io/image_file.h"

namespace dusknet {
namespace {

namespace fs = std::filesystem;
using Need = SampleLayout::Need;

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

// Bytes beyond ASCII are the letters of other scripts.
bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c >= 0x80; }

std::vector<Path> images_in(const Path& folder) {
    std::vector<Path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        const bool hidden = entry.path().filename().string().starts_with('.');
        if (!hidden && has_image_extension(entry.path())) files.push_back(entry.path());
    }
    return files;
}

// A folder holds both streams if some file that is named as the second goes with one that is not.
Streams split_streams(const Path& folder, Second second) {
    std::vector<Path> all = images_in(folder), firsts, seconds;
    for (const Path& file : all) {
        if (second != Second::image && has_word(file, name_of(second)))
            seconds.push_back(file);
        else if (!has_word(file, "depth") && !has_word(file, "disparity"))
            firsts.push_back(file);
    }
    if (!seconds.empty()) {
        Streams both{{folder, std::move(firsts)}, FolderIndex(folder, std::move(seconds))};
        for (const Path& file : both.first.files()) {
            try {
                if (both.second->match(file, both.first)) return both;
            } catch (const Error&) {
                return both;  // it has two partners, which is an error only if it is asked for
            }
        }
    }
    return {{folder, std::move(all)}};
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
    const size_t start = digits.data() - stem.data();
    const bool ends_a_word = start > 0 && is_letter(stem[start - 1]);
    return digits.find('.') != std::string_view::npos && !ends_a_word ? value : std::nullopt;
}

bool has_word(const Path& path, std::string_view word) {
    std::string name = lower_case(path.filename().string());
    std::ranges::replace_if(name, std::not_fn(is_letter), ' ');
    return std::ranges::count(split(name, " "), word) > 0;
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

FolderIndex::FolderIndex(const Path& folder) : FolderIndex(folder, images_in(folder)) {}

FolderIndex::FolderIndex(Path folder, std::vector<Path> files) : folder_(std::move(folder)), files_(std::move(files)) {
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
    return {};
}

std::optional<FolderIndex::Match> FolderIndex::match(const Path& colour, const FolderIndex& colours) const {
    if (const auto namesake = match(colour)) return namesake;
    const auto time = time_stamp_seconds(colour);
    if (!time) return {};
    std::optional<Match> nearest;
    const auto end = by_time_.upper_bound(*time + longest_gap_seconds);
    for (auto near = by_time_.lower_bound(*time - longest_gap_seconds); near != end; ++near) {
        if (colours.by_plain_stem_.contains(plain_stem(files_[near->second]))) continue;
        const double gap = std::abs(near->first - *time);
        if (!nearest || gap < nearest->gap_seconds) nearest = Match{near->second, gap};
    }
    return nearest;
}

bool PartnerFinder::wants_partners() const {
    return layout_.need == Need::optional ? layout_.second_is_stated : layout_.need != Need::first;
}

std::optional<Path> PartnerFinder::folder_for(const Path& colour_folder) const {
    if (!wants_partners()) return {};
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

// Once a folder. Plain photographs, with no sign of depth in their settings or beside them, need no excuse.
void PartnerFinder::explain_no_distances(const Path& colour_folder, bool holds_maps) {
    if (layout_.need != Need::optional || !explained_.insert(colour_folder).second) return;
    const auto say = [&](const std::string& reason) {
        warn("no distances for the images in {}: {}", colour_folder.string(), reason);
    };
    if (const auto depth = holds_maps ? colour_folder : existing_sibling(colour_folder, Second::depth);
        depth && !layout_.second_is_stated)
        return say(fmt::format("the depth in {} needs depth_scale=, which is 1000 for millimetres and 1 for metres",
                               depth->string()));
    if (layout_.second_is_stated)
        return say(fmt::format("there is no {0} folder beside it; name each image's {0} file after the image",
                               name_of(layout_.second)));
    for (const Second other : {Second::disparity, Second::right})
        if (const auto folder = existing_sibling(colour_folder, other))
            return say(fmt::format("{} is read only with second={}", folder->string(), name_of(other)));
}

Streams PartnerFinder::streams_of(const Path& colour_folder, const Path& second_folder) {
    const bool is_named = !second_folder.empty() && layout_.need != Need::first;
    const auto folder = is_named ? second_folder : folder_for(colour_folder);
    if (folder && !fs::equivalent(*folder, colour_folder)) return {FolderIndex(colour_folder), FolderIndex(*folder)};
    Streams streams = split_streams(colour_folder, layout_.second);
    if (is_named && !streams.second)
        fail("{}: is given twice, but holds no pairs such as 7.color.jpg and 7.{}.png", colour_folder.string(),
             name_of(layout_.second));
    if (is_named || (streams.second && wants_partners())) return streams;
    explain_no_distances(colour_folder, streams.second.has_value());
    return {std::move(streams.first)};
}

Path PartnerFinder::partner_of(const Path& colour) {
    const Path folder = colour.has_parent_path() ? colour.parent_path() : ".";
    if (!wants_partners()) {
        explain_no_distances(folder, false);
        return {};
    }
    // A camera may still be filling the folders while its frames are piped to us.
    const std::pair changed(fs::last_write_time(folder), fs::last_write_time(folder_for(folder).value_or(folder)));
    auto listing = listings_.find(folder);
    if (listing == listings_.end() || listing->second.changed != changed)
        listing = listings_.insert_or_assign(folder, Listing{streams_of(folder), changed}).first;
    const auto& [first, second] = listing->second.streams;
    if (!second) return {};
    const auto match = second->match(colour, first);
    if (!match && layout_.need == Need::optional)
        warn("no distances for {}: it has no partner in {}", colour.string(), second->folder().string());
    // Among its colour frames, a map that is named alone finds itself.
    if (!match || fs::equivalent(second->files()[match->index], colour)) return {};
    return second->files()[match->index];
}

}  // namespace dusknet
