// What every text reader shares: lines, numbers and spelling hints.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace dusknet {

struct Line {
    int number;        // from 1
    std::string text;  // trimmed, never empty
};

// The non-blank lines of UTF-8 text, with or without a BOM and with any line ending. `origin` names it in errors.
std::vector<Line> split_lines(std::string_view text, const std::string& origin);
std::vector<Line> read_lines(const Path& path);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// The trimmed, non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// A finite number that fills the whole text.
std::optional<double> parse_number(std::string_view text);
std::optional<int> parse_integer(std::string_view text);

// `; did you mean "x"?` when one of the choices is close to the word, otherwise nothing.
std::string suggestion(std::string_view word, std::span<const std::string> choices);

}  // namespace dusknet
