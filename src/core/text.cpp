#include "core/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/error.h"
#include "core/text_file.h"

namespace dusknet {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.size(); ++j) {
            const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::vector<Line> split_lines(std::string_view text, const std::string& origin) {
    require_text(text, origin);
    std::vector<Line> lines;
    for (int number = 1; !text.empty(); ++number) {
        if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);  // on any line, since files get concatenated
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        if (const auto line = trim(text.substr(0, end)); !line.empty()) lines.push_back({number, std::string(line)});
        text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    }
    return lines;
}

std::vector<Line> read_lines(const Path& path) { return split_lines(read_text(path), path.string()); }

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n\v\f";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';  // tolower() would follow a host program's locale
    return lower;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        const size_t end = std::min(text.find_first_of(separators), text.size());
        if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.push_back(piece);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::optional<double> parse_number(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return {};
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) return {};
    return value;
}

std::optional<int> parse_integer(std::string_view text) {
    const auto value = parse_number(text);
    if (!value || *value != std::trunc(*value) || std::abs(*value) > std::numeric_limits<int>::max()) return {};
    return static_cast<int>(*value);
}

std::string suggestion(std::string_view word, std::span<const std::string> choices) {
    const std::string typed = lower_case(word);
    const std::string* nearest = nullptr;
    size_t least = std::max<size_t>(2, typed.size() / 3) + 1;
    for (const std::string& choice : choices) {
        if (const size_t distance = edit_distance(typed, lower_case(choice)); distance < least) {
            least = distance;
            nearest = &choice;
        }
    }
    return nearest == nullptr ? "" : fmt::format("; did you mean \"{}\"?", *nearest);
}

}  // namespace dusknet
