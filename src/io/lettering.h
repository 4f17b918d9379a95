// Text on pictures, in a font that is built into the program.
#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "core/image.h"

namespace dusknet {

// Nothing if the bytes are not UTF-8.
std::optional<std::u32string> decode_utf8(std::string_view text);

// One line of text as coverage from 0 to 255, `height` pixels high from the ascenders to the descenders.
Image<uint8_t> render_text(std::string_view text, int height);

}  // namespace dusknet
