#include "transfer/cfg_edit.h"

#include <algorithm>
#include <utility>

#include "cfg/section.h"
#include "core/text.h"

namespace dusknet {
namespace {

// With their endings.
std::vector<std::string> raw_lines(std::string_view text) {
    std::vector<std::string> lines;
    while (!text.empty()) {
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        lines.emplace_back(text.substr(0, end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

bool starts_with_any(const std::string& line, std::string_view marks) {
    const std::vector<Line> content = split_lines(line, "");
    return !content.empty() && marks.find(content[0].text[0]) != std::string_view::npos;
}

// The layers that a line lists, if it is that kind of line.
std::optional<std::string> references_in(const std::string& line) {
    Section section = parse_sections("[layer]\n" + line, "")[0];
    for (const char* key : {"layers", "from", "like", "share", "share_index"})
        if (section.has(key)) return section.text(key);
    return {};
}

void renumber(std::string& line, int here, const Insertions& insertions) {
    const auto references = references_in(line);
    if (!references) return;
    size_t place = line.find('=');
    for (const std::string_view reference : split(*references, ",")) {
        place = line.find(reference, place);
        std::string text(reference);
        if (const auto number = parse_integer(reference))
            text = std::to_string(*number >= 0 ? shifted(*number, insertions)
                                               : shifted(here + *number, insertions) - shifted(here, insertions));
        line.replace(place, reference.size(), text);
        place += text.size();
    }
}

std::string_view ending_of(const std::string& cfg) { return cfg.find("\r\n") == std::string::npos ? "\n" : "\r\n"; }

std::string with_endings(std::string_view text, std::string_view ending) {
    std::string changed;
    for (const char& letter : text) changed += letter == '\n' ? ending : std::string_view(&letter, 1);
    return changed;
}

}  // namespace

int shifted(int layer, const Insertions& insertions) {
    int number = layer;
    for (const auto& [before, insertion] : insertions) number += before <= layer ? insertion.layers : 0;
    return number;
}

std::string insert_layers(const std::string& cfg, const Insertions& insertions) {
    const std::string_view ending = ending_of(cfg);
    std::string text, comments;  // those just above a heading stay with it
    int layer = -2;              // [net] is -1
    for (std::string& line : raw_lines(cfg)) {
        if (starts_with_any(line, "#;")) {
            comments += line;
            continue;
        }
        if (!starts_with_any(line, "["))
            renumber(line, layer, insertions);
        else if (insertions.contains(++layer))
            text += with_endings(insertions.at(layer).text, ending);
        text += std::exchange(comments, {}) + line;
    }
    text += comments;
    if (insertions.contains(++layer)) text += with_endings("\n\n" + insertions.at(layer).text, ending);
    return text;
}

std::string set_keys(const std::string& cfg, const std::map<int, Settings>& settings) {
    const std::string ending(ending_of(cfg));
    std::string text;
    Settings own;
    int layer = -2;
    for (const std::string& line : raw_lines(cfg)) {
        if (!starts_with_any(line, "[")) {
            Section keys = parse_sections("[layer]\n" + line, "")[0];
            if (std::ranges::none_of(own, [&](const auto& setting) { return keys.has(setting.first); })) text += line;
            continue;
        }
        own = settings.contains(++layer) ? settings.at(layer) : Settings();
        text += line.ends_with('\n') || line.ends_with('\r') ? line : line + ending;
        for (const auto& [key, value] : own)
            if (!value.empty()) text.append(key).append("=").append(value).append(ending);
    }
    return text;
}

std::string keys_of(const std::string& cfg, int layer) {
    std::string keys;
    int here = -2;
    for (const Line& line : split_lines(cfg, "")) {
        if (line.text.starts_with('['))
            ++here;
        else if (here == layer && !starts_with_any(line.text, "#;"))
            keys += line.text + "\n";
    }
    return keys;
}

}  // namespace dusknet
