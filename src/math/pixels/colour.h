#pragma once
#include <cstdint>

#include "math/pixels/warp.h"

namespace dusknet::pixels {

// The three channels of one pixel, whatever they mean.
struct Triple {
    float r = 0, g = 0, b = 0;

    DUSK_HD float operator[](int channel) const { return channel % 3 == 0 ? r : channel % 3 == 1 ? g : b; }
};

// Red is the lowest byte, and the highest is never read.
DUSK_HD uint32_t pack_bytes(const uint8_t* rgb) { return rgb[0] | rgb[1] << 8 | rgb[2] << 16; }

DUSK_HD Triple unpack_bytes(uint32_t rgb) {
    return {float(int(rgb & 255)), float(int(rgb >> 8 & 255)), float(int(rgb >> 16 & 255))};
}

// The grey that Darknet's decoder gives a one-channel network, in all three bytes.
DUSK_HD uint32_t grey_bytes(uint32_t rgb) {
    return ((77 * (rgb & 255) + 150 * (rgb >> 8 & 255) + 29 * (rgb >> 16 & 255)) >> 8) * 0x010101;
}

DUSK_HD float luma(Triple colour) { return 0.2989F * colour.r + 0.5870F * colour.g + 0.1140F * colour.b; }

// The changes to a colour, in the order that they are made.
struct Tint {
    float brightness = 0, early_contrast = 1;
    float hue = 0;  // turns, -1..1
    float saturation = 1, exposure = 1;
    float late_contrast = 1;

    DUSK_HD bool changes() const {
        return brightness != 0 || early_contrast != 1 || hue != 0 || saturation != 1 || exposure != 1 ||
               late_contrast != 1;
    }
};

// Through HSV and back. Each change saturates at 0 and 1.
DUSK_HD Triple tinted(Triple colour, Tint tint) {
    const auto lit = [=](float value) {
        return least(clamped(value + tint.brightness, 0.0F, 1.0F) * tint.early_contrast, 1.0F);
    };
    const float r = lit(colour.r), g = lit(colour.g), b = lit(colour.b);
    const float top = most(r, most(g, b)), range = top - least(r, least(g, b));
    const float sector = top == r ? 0 : top == g ? 2 : 4;
    const float offset = top == r ? g - b : top == g ? b - r : r - g;
    const float sixths = sector + offset / most(range, 1e-9F) + 6 * tint.hue + 12;  // kept positive
    const float value = least(top * tint.exposure, 1.0F);
    const float chroma = value * least(range / most(top, 1e-9F) * tint.saturation, 1.0F);
    const auto channel = [=](float phase) {
        const float angle = sixths + phase, wrapped = angle - 6 * float(int(angle * (1 / 6.0F)));
        return least((value - chroma * clamped(least(wrapped, 4 - wrapped), 0.0F, 1.0F)) * tint.late_contrast, 1.0F);
    };
    return {channel(5), channel(3), channel(1)};
}

}  // namespace dusknet::pixels
