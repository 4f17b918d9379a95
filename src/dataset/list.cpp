#include "dataset/list.h"

#include <algorithm>
#include <array>
#include <climits>

#include "core/error.h"
#include "core/notice.h"
#include "core/text.h"
#include "dataset/coco.h"
#include "io/image_file.h"
#include "io/lettering.h"

namespace dusknet {
namespace {

namespace fs = std::filesystem;
using Need = SampleLayout::Need;

// Without the quotes and separators that Windows and spreadsheets put around a name.
std::string_view bare(std::string_view text) {
    constexpr std::string_view wrapping = " \t,;\"'";
    const size_t first = text.find_first_not_of(wrapping);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(wrapping) - first + 1);
}

std::string_view without_comment(std::string_view line) {
    for (size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1))
        if (at == 0 || has_image_extension(bare(line.substr(0, at)))) return trim(line.substr(0, at));
    return line;
}

// Names may hold spaces, so one ends where an image's extension meets a separator.
std::vector<std::string_view> split_after_extensions(std::string_view line) {
    std::vector<std::string_view> names;
    size_t start = 0;
    for (size_t at = 0; at <= line.size(); ++at) {
        if (at < line.size() && line[at] != ' ' && line[at] != ',' && line[at] != ';') continue;
        const std::string_view name = bare(line.substr(start, at - start));
        if (name.empty() || (at < line.size() && !has_image_extension(name))) continue;
        names.push_back(name);
        start = at;
    }
    return names;
}

void report_unpaired(const std::vector<Path>& files, size_t total) {
    if (files.empty()) return;
    constexpr size_t most_named = 20;
    std::string names;
    for (size_t i = 0; i < std::min(files.size(), most_named); ++i) names += " " + files[i].filename().string();
    notice("{}: {} of {} frames are unpaired, and left out:{}{}", files[0].parent_path().string(), files.size(), total,
           names, files.size() > most_named ? " ..." : "");
}

// A frame of the second folder is used once, by the colour frame that is nearest to it in time.
Listing pair_folders(const FolderIndex& first, const FolderIndex& second) {
    std::vector<std::optional<FolderIndex::Match>> matches;
    std::vector<double> least_gap(second.files().size(), longest_gap_seconds + 1);
    for (const Path& file : first.files()) {
        const auto& match = matches.emplace_back(second.match(file, first));
        if (match) least_gap[match->index] = std::min(least_gap[match->index], match->gap_seconds);
    }
    Listing listing;
    for (size_t i = 0; i < matches.size(); ++i) {
        const Path& file = first.files()[i];
        if (matches[i] && matches[i]->gap_seconds == least_gap[matches[i]->index])
            listing.entries.push_back({{file, second.files()[matches[i]->index]}, file.string()});
        else
            listing.unpaired_first.push_back(file);
    }
    for (size_t i = 0; i < least_gap.size(); ++i)
        if (least_gap[i] > longest_gap_seconds) listing.unpaired_second.push_back(second.files()[i]);
    if (listing.entries.empty() && !matches.empty())
        fail("no frame of {} has a partner in {}; a pair has the same name, or time stamps within {} ms",
             first.folder().string(), second.folder().string(), 1000 * longest_gap_seconds);
    report_unpaired(listing.unpaired_first, first.files().size());
    report_unpaired(listing.unpaired_second, second.files().size());
    return listing;
}

// A recording's own folder stands for the colour folder in it.
Path colour_folder_in(const Path& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
        if (entry.is_directory() && is_colour_folder(entry.path())) return entry.path();
    return folder;
}

Listing list_folder(const Path& given, SampleLayout layout, const Path& second_folder) {
    if (!second_folder.empty() && !fs::is_directory(second_folder))
        fail("{} is a folder, so {} must be one too", given.string(), second_folder.string());
    const Path folder = is_colour_folder(given) ? given : colour_folder_in(given);
    const auto [index, partners] = PartnerFinder(layout).streams_of(folder, second_folder);
    if (partners) return pair_folders(index, *partners);
    Listing listing;
    for (const Path& file : index.files()) listing.entries.push_back({{file}, file.string()});
    return listing;
}

// The images that a KITTI split, a list of bare names such as 000285, refers to.
std::optional<Path> kitti_images(const Path& list) {
    const Path part = lower_case(list.stem().string()).starts_with("test") ? "testing" : "training";
    const Path folder = list.parent_path();
    for (const Path& root : {folder, folder / "..", Path()})
        for (const Path& images :
             {root / part / "image_2", root / "data_object_image_2" / part / "image_2", root / "image_2"})
            if (fs::is_directory(images)) return images;
    return {};
}

// The images of one of VOC's splits, which are lists of bare names in ImageSets/Main.
std::optional<Path> voc_images(const Path& list) {
    for (const char* root : {"../..", "..", "."})
        if (const Path images = list.parent_path() / root / "JPEGImages"; fs::is_directory(images))
            return images.lexically_normal();
    return {};
}

bool is_bare_number(const Line& line) { return line.text.find_first_not_of("0123456789_") == std::string::npos; }

// Gives the bare names of a split their folder and extension.
void complete_names(std::vector<Line>& lines, const Path& list) {
    auto images = voc_images(list);
    const auto is_bare = [is_voc = images.has_value()](const Line& line) {
        return is_voc ? line.text.find_first_of("/\\#") == std::string::npos && !has_image_extension(bare(line.text))
                      : is_bare_number(line);
    };
    if (std::ranges::none_of(lines, is_bare)) return;
    const char* extension = images ? ".jpg" : ".png";
    if (!images) images = kitti_images(list);
    if (!images)
        fail(
            "{}: holds frame numbers, as KITTI's splits do; put it beside training/image_2 or in a folder there, "
            "or list the images' paths",
            list.string());
    const FolderIndex index(*images);
    for (Line& line : lines) {
        if (!is_bare(line)) continue;
        const Path usual = *images / (line.text + extension);
        const auto match = index.match(usual);
        line.text = (match ? index.files()[match->index] : usual).string();
    }
}

Listing list_coco(const Path& path, SampleLayout layout) {
    Listing listing{.coco = std::make_shared<const CocoSet>(read_coco(path))};
    const Path folder = coco_image_folder(*listing.coco);
    ListParser parser(layout, {folder});
    for (const CocoSet::Image& image : listing.coco->images) {
        // From that folder first, since the file's names were not written for the working directory.
        std::error_code absent;
        const Path inside = folder / image.file_name;
        const std::string name = fs::exists(inside, absent) ? inside.string() : image.file_name;
        listing.entries.push_back(parser.entry_for(std::array<std::string_view, 1>{name}, path.string() + ": "));
    }
    return listing;
}

Listing list_file(const Path& list, SampleLayout layout) {
    if (is_coco_file(list)) return list_coco(list, layout);
    ListParser parser(layout, {list.parent_path()});
    Listing listing;
    std::vector<Line> lines = read_lines(list);
    complete_names(lines, list);
    for (const Line& line : lines)
        if (auto entry = parser.parse(line.text, fmt::format("{}:{}: ", list.string(), line.number)))
            listing.entries.push_back(std::move(*entry));
    return listing;
}

}  // namespace

ListParser::ListParser(SampleLayout layout, std::vector<Path> folders)
    : layout_(layout), folders_(std::move(folders)), partners_(layout) {}

std::optional<Path> ListParser::find(std::string_view name) const {
    for (const Path& folder : folders_) {
        std::error_code absent;
        if (Path path = locate(name, folder); fs::exists(path, absent)) return path;
    }
    return {};
}

std::vector<std::string_view> ListParser::names_in(std::string_view line) const {
    if (find(line)) return {line};
    line = without_comment(line);
    std::vector<std::string_view> names;
    bool has_times = false;
    for (const std::string_view column : split(line, "\t")) {
        for (std::string_view name : find(bare(column)) ? std::vector{bare(column)} : split_after_extensions(column)) {
            // An association file has a time stamp before each name.
            const std::string_view word = name.substr(0, name.find_first_of(" ,;"));
            if (parse_number(word) && !find(name)) {
                has_times = true;
                name = bare(name.substr(word.size()));
            }
            if (!name.empty()) names.push_back(name);
        }
    }
    // TUM's associate.py writes the streams in whichever order it was given them.
    if (has_times && names.size() == 2 && is_colour_folder(Path(names[1]).parent_path())) std::swap(names[0], names[1]);
    return names.empty() && has_times ? std::vector{line} : names;
}

std::optional<ListEntry> ListParser::parse(std::string_view line, const std::string& place) {
    constexpr size_t longest = 4 * PATH_MAX;  // the search for names takes a time that grows with its square
    if (line.size() > longest && !line.starts_with('#'))
        return ListEntry{.problem = fmt::format("{}has {} bytes, too many for one sample; give each its own line",
                                                place, line.size())};
    const std::vector<std::string_view> names = names_in(line);
    if (names.empty()) return {};
    return entry_for(names, place);
}

ListEntry ListParser::entry_for(std::span<const std::string_view> names, const std::string& place) {
    ListEntry entry{.name = std::string(names[0])};
    const auto existing = [&](std::string_view name) {
        const auto path = find(name);
        if (!path) fail("{:.300}: there is no such file{}", name, decode_utf8(name) ? "" : "; save the list as UTF-8");
        warned_ = warned_ || warn_if_ambiguous(name, folders_[0]);
        return *path;
    };
    try {
        if (names.size() > 2) fail("has {} names, where a sample has one file or two", names.size());
        entry.files.first = existing(names[0]);
        if (layout_.need != Need::first)
            entry.files.second = names.size() == 2 ? existing(names[1]) : partners_.partner_of(entry.files.first);
    } catch (const Error& error) {
        entry.problem = place + error.what();
    }
    return entry;
}

Listing read_listing(const Path& list, SampleLayout layout, const Path& second_folder) {
    Listing listing = fs::is_directory(list) ? list_folder(list, layout, second_folder) : list_file(list, layout);
    if (listing.entries.empty()) fail("{}: is empty; it should name or hold at least one image", list.string());
    return listing;
}

}  // namespace dusknet
