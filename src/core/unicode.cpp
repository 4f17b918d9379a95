#include "core/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/text.h"

namespace dusknet {
namespace {

// Every label's class is compared with every name, so the usual case must cost next to nothing.
bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

template <utf8proc_option_t... Options>
std::string mapped(std::string_view text) {
    if (is_ascii(text)) return std::string(text);
    utf8proc_uint8_t* bytes = nullptr;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the options are bits
    const auto options = static_cast<utf8proc_option_t>((Options | ... | UTF8PROC_STABLE));
    const utf8proc_ssize_t size =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes, options);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
    return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

}  // namespace

std::string composed(std::string_view text) { return mapped<UTF8PROC_COMPOSE>(text); }
std::string decomposed(std::string_view text) { return mapped<UTF8PROC_DECOMPOSE>(text); }
std::string case_folded(std::string_view text) { return mapped<UTF8PROC_COMPOSE, UTF8PROC_CASEFOLD>(lower_case(text)); }

}  // namespace dusknet
