#pragma once
#include <string>

#include "core/file.h"

namespace dusknet {

constexpr size_t longest_line = size_t{1} << 20, largest_text_file = size_t{1} << 30;  // bytes

// A file of lines. One that is not text, or is past the limits, is refused as soon as that shows.
std::string read_text(const Path& path);

// Fails if the text has zero bytes, as UTF-16 and binary files do.
void require_text(std::string_view text, const std::string& origin);

[[noreturn]] void reject_long_line(const std::string& origin, size_t number);

}  // namespace dusknet
