#include "cfg/section.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace dusknet {
namespace {

// `#` and `;` start a comment at the start of a line, after a blank, a comma or a number, so a path may hold either.
std::string_view without_comment(std::string_view line) {
    constexpr std::string_view marks = "=,#;";
    size_t value_start = 0;  // 0 unless the last mark was = or a comma
    for (size_t i = line.find_first_of(marks); i != std::string_view::npos; i = line.find_first_of(marks, i + 1)) {
        if (line[i] == '=' || line[i] == ',') {
            value_start = i + 1;
            continue;
        }
        const std::string_view before = line.substr(0, i);
        const bool after_number = value_start > 0 && parse_number(trim(before.substr(value_start))) &&
                                  !parse_number(line.substr(i + 1, 1));  // "1;2" is a mistyped list
        value_start = 0;
        if (i == 0 || std::string_view(" \t],").find(before.back()) != std::string_view::npos || after_number)
            return trim(before);
    }
    return line;
}

Section::Entry parse_entry(std::string_view line, const std::string& place) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos || equals == 0)
        fail("{}: expected key=value, but found \"{:.60}\"; start the line with # if it is a comment", place, line);
    std::string_view value = trim(line.substr(equals + 1));
    if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0])
        value = value.substr(1, value.size() - 2);
    return {std::string(trim(line.substr(0, equals))), std::string(value), place};
}

}  // namespace

void Section::add(Entry entry) {
    constexpr size_t most_keys = 1000;
    if (entries_.size() == most_keys) fail("{}: is past the limit of {} keys in a section", entry.place, most_keys);
    if (find(entry.key) == nullptr) entries_.push_back(std::move(entry));
}

bool Section::remove(std::string_view key) {
    return std::erase_if(entries_, [&](const Entry& entry) { return entry.key == key; }) > 0;
}

void Section::replace(Entry entry) {
    remove(entry.key);
    entries_.push_back(std::move(entry));
}

const Section::Entry* Section::find(std::string_view key) const {
    const auto entry = std::ranges::find(entries_, key, &Entry::key);
    return entry == entries_.end() ? nullptr : &*entry;
}

bool Section::has(std::string_view key) {
    ignore({key});
    return find(key) != nullptr;
}

void Section::ignore(std::initializer_list<std::string_view> keys) {
    known_keys_.insert(known_keys_.end(), keys.begin(), keys.end());
}

std::optional<std::string> Section::text(std::string_view key) {
    if (!has(key)) return {};
    if (find(key)->value.empty()) reject(key, fmt::format("{}= has no value; give one or remove the line", key));
    return find(key)->value;
}

std::string Section::required_text(std::string_view key) {
    if (auto value = text(key)) return *value;
    const std::string wanted[] = {std::string(key)};
    for (const Entry& entry : entries_) {
        const std::string hint = suggestion(entry.key, wanted);
        if (!hint.empty() && std::ranges::count(known_keys_, entry.key) == 0)
            reject(entry.key, fmt::format("has no key \"{}\"{}", entry.key, hint));
    }
    reject(key, fmt::format("needs {}=", key));
}

template <class T>
T Section::parse(std::string_view key, std::string_view text) const {
    if constexpr (std::is_integral_v<T>) {
        if (const auto value = parse_integer(text)) return *value;
        reject(key, fmt::format("{} needs a whole number, not \"{}\"", key, text));
    } else {
        if (const auto value = parse_number(text)) return static_cast<T>(*value);
        reject(key, fmt::format("{} needs a number such as 0.5, not \"{}\"", key, text));
    }
}

template <class T>
T Section::scalar(std::string_view key, Bounds<T> bounds) {
    if (!has(key) && bounds.fallback) return *bounds.fallback;
    const T value = parse<T>(key, required_text(key));
    if (value < bounds.min) reject(key, fmt::format("{}={} must be at least {}", key, value, bounds.min));
    if (value > bounds.max) reject(key, fmt::format("{}={} must be at most {}", key, value, bounds.max));
    return value;
}

template <class T>
std::vector<T> Section::list(std::string_view key) {
    const std::string whole = text(key).value_or("");
    std::vector<T> values;
    for (const std::string_view item : split(whole, ",")) values.push_back(parse<T>(key, item));
    return values;
}

int Section::integer(std::string_view key, Bounds<int> bounds) { return scalar(key, bounds); }
float Section::number(std::string_view key, Bounds<float> bounds) { return scalar(key, bounds); }
bool Section::flag(std::string_view key, bool fallback) { return integer(key, {.fallback = fallback ? 1 : 0}) != 0; }
std::vector<int> Section::integers(std::string_view key) { return list<int>(key); }
std::vector<float> Section::numbers(std::string_view key) { return list<float>(key); }

std::optional<size_t> Section::index_among(std::string_view key, const std::vector<std::string>& names) {
    const auto value = text(key);
    if (!value) return {};
    if (const auto match = std::ranges::find(names, *value); match != names.end()) return match - names.begin();
    reject(key,
           fmt::format("{}={} is not one of {}{}", key, *value, fmt::join(names, ", "), suggestion(*value, names)));
}

void Section::reject_unread_keys() const {
    for (const Entry& entry : entries_) {
        if (std::ranges::count(known_keys_, entry.key) > 0) continue;
        const std::string hint = suggestion(entry.key, known_keys_);
        reject(entry.key, fmt::format("has no key \"{}\"{}", entry.key, hint.empty() ? "; remove the line" : hint));
    }
}

std::string Section::message(std::string_view key, std::string_view text) const {
    const Entry* entry = find(key);
    return fmt::format("{}: {}{}", entry != nullptr ? entry->place : place_, type_.empty() ? "" : "[" + type_ + "] ",
                       text);
}

void Section::reject(std::string_view key, std::string_view text) const { throw KeyError(message(key, text), key); }

std::vector<Section> parse_sections(std::string_view text, const std::string& origin) {
    std::vector<Section> sections;
    for (const Line& line : split_lines(text, origin)) {
        // Darknet passes over // after a number or on a line of its own. Unlike a .data file, a cfg has no paths.
        const std::string_view content =
            without_comment(trim(std::string_view(line.text).substr(0, line.text.find("//"))));
        if (content.empty()) continue;
        const std::string place = fmt::format("{}:{}", origin, line.number);
        if (content.starts_with('[')) {
            if (!content.ends_with(']')) fail("{}: \"{:.60}\" should be a heading such as [net]", place, content);
            sections.emplace_back(std::string(trim(content.substr(1, content.size() - 2))), place);
        } else if (sections.empty()) {
            fail("{}: a cfg starts with [net], not \"{:.60}\"; is this the right file?", place, content);
        } else {
            sections.back().add(parse_entry(content, place));
        }
    }
    return sections;
}

Section read_keys(const Path& path) {
    Section keys("", path.string());
    for (const Line& line : read_lines(path)) {
        const std::string_view content = without_comment(line.text);
        const std::string place = fmt::format("{}:{}", path.string(), line.number);
        if (content.starts_with('[')) fail("{}: this looks like a cfg, where a .data file was expected", place);
        if (content.empty()) continue;
        // Files made for detection alone leave these blank, and Darknet takes that as absent.
        constexpr std::string_view optional[] = {"train", "valid", "difficult", "backup", "results", "eval"};
        Section::Entry entry = parse_entry(content, place);
        if (!entry.value.empty() || std::ranges::count(optional, entry.key) == 0) keys.add(std::move(entry));
    }
    return keys;
}

}  // namespace dusknet
