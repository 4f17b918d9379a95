// `key=value` text with line numbers: a cfg's sections, a .data file, or a command's flags.
#pragma once
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/file.h"

namespace dusknet {

struct KeyError : Error {
    KeyError(const std::string& text, std::string_view key) : Error(text), key(key) {}
    std::string key;
};

template <class T>
struct Bounds {
    std::optional<T> fallback = {};  // without one, the key is required
    T min = std::numeric_limits<T>::lowest();
    T max = std::numeric_limits<T>::max();
};

// Remembers which keys were asked for, so that a key nobody reads is an error with the nearest right spelling.
class Section {
public:
    struct Entry {
        std::string key, value;
        std::string place;  // "file:line", or the flag
    };

    Section(std::string type, std::string place) : type_(std::move(type)), place_(std::move(place)) {}

    const std::string& type() const { return type_; }    // empty for a .data file
    const std::string& place() const { return place_; }  // of the section's heading, or the file's name
    void add(Entry entry);                               // the first of a repeated key wins, as in Darknet
    void replace(Entry entry);
    bool remove(std::string_view key);  // whether it was there

    bool has(std::string_view key);
    std::optional<std::string> text(std::string_view key);
    std::string required_text(std::string_view key);
    int integer(std::string_view key, Bounds<int> bounds);
    float number(std::string_view key, Bounds<float> bounds);
    bool flag(std::string_view key, bool fallback = false);
    std::vector<int> integers(std::string_view key);  // comma-separated; empty when absent
    std::vector<float> numbers(std::string_view key);

    template <class T>
    T choice(std::string_view key, T fallback, std::initializer_list<std::pair<std::string_view, T>> options) {
        std::vector<std::string> names;
        for (const auto& option : options) names.emplace_back(option.first);
        const auto index = index_among(key, names);
        return index ? options.begin()[*index].second : fallback;
    }

    // Accepts keys that do not change our results.
    void ignore(std::initializer_list<std::string_view> keys);
    void reject_unread_keys() const;

    // "file:line: [type] text", at the key's line if it is present and otherwise at the section's.
    std::string message(std::string_view key, std::string_view text) const;
    [[noreturn]] void reject(std::string_view key, std::string_view text) const;

private:
    const Entry* find(std::string_view key) const;
    std::optional<size_t> index_among(std::string_view key, const std::vector<std::string>& names);
    template <class T>
    T parse(std::string_view key, std::string_view text) const;
    template <class T>
    T scalar(std::string_view key, Bounds<T> bounds);
    template <class T>
    std::vector<T> list(std::string_view key);

    std::string type_, place_;
    std::vector<Entry> entries_;
    std::vector<std::string> known_keys_;
};

std::vector<Section> parse_sections(std::string_view text, const std::string& origin);

// A file of keys with no section headings.
Section read_keys(const Path& path);

}  // namespace dusknet
