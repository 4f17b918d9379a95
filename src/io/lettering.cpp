#include "io/lettering.h"

#include <stb/stb_truetype.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

// data/font/README.md has the font's origin and licence.
asm(R"(.pushsection .rodata
dusknet_font: .incbin "data/font/DejaVuSans-subset.ttf"
.popsection)");
extern "C" __attribute__((visibility("hidden"))) const unsigned char dusknet_font[];

namespace dusknet {

std::optional<std::u32string> decode_utf8(std::string_view text) {
    try {
        return std::filesystem::path(text).u32string();
    } catch (const std::filesystem::filesystem_error&) {
        return {};
    }
}

Image<uint8_t> render_text(std::string_view text, int height) {
    stbtt_fontinfo font;
    stbtt_InitFont(&font, dusknet_font, 0);
    const float scale = stbtt_ScaleForPixelHeight(&font, static_cast<float>(height));
    int ascent = 0;
    stbtt_GetFontVMetrics(&font, &ascent, nullptr, nullptr);
    const int baseline = static_cast<int>(std::lround(ascent * scale));
    const auto advance = [&](int letter) {
        int units = 0;
        stbtt_GetCodepointHMetrics(&font, letter, &units, nullptr);
        return units * scale;
    };

    const std::u32string letters = decode_utf8(text).value_or(U"?");
    float pen = 0, width = 1;
    for (const int letter : letters) width += advance(letter);
    Image<uint8_t> line(static_cast<int>(width), height, 1);
    for (const int letter : letters) {
        int glyph_width = 0, glyph_height = 0, left = 0, top = 0;
        uint8_t* glyph = stbtt_GetCodepointBitmapSubpixel(&font, scale, scale, pen - std::floor(pen), 0, letter,
                                                          &glyph_width, &glyph_height, &left, &top);
        left += static_cast<int>(pen);
        top += baseline;
        for (int y = std::max(top, 0); y < std::min(top + glyph_height, height); ++y)
            for (int x = std::max(left, 0); x < std::min(left + glyph_width, line.width); ++x)
                *line.at(x, y) = std::max(*line.at(x, y), glyph[(y - top) * glyph_width + x - left]);
        stbtt_FreeBitmap(glyph, nullptr);
        pen += advance(letter);
    }
    return line;
}

}  // namespace dusknet
