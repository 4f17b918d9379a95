// An accented letter is one code point to most programs, and a letter and a mark to macOS. Text that is not UTF-8
// comes back as it is.
#pragma once
#include <string>
#include <string_view>

namespace dusknet {

std::string composed(std::string_view text);     // NFC
std::string decomposed(std::string_view text);   // NFD
std::string case_folded(std::string_view text);  // composed, and alike for upper and lower case

}  // namespace dusknet
