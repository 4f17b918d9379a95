#pragma once
#include <string>

namespace dusknet {

// The text in quotes, escaped. Bytes that are not UTF-8, which a file's name may hold, become U+FFFD.
std::string json_string(const std::string& text);

}  // namespace dusknet
