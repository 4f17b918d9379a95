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
};

DUSK_HD Triple with_light(Triple colour, float brightness, float contrast) {
    const auto lit = [=](float value) { return least(clamped(value + brightness, 0.0F, 1.0F) * contrast, 1.0F); };
    return {lit(colour.r), lit(colour.g), lit(colour.b)};
}

// Through HSV and back, on 0..1.
DUSK_HD Triple with_hsv(Triple colour, const Tint& tint) {
    const auto [r, g, b] = colour;
    const float top = most(r, most(g, b)), range = top - least(r, least(g, b));
    const float sector = top == r ? 0 : top == g ? 2 : 4;
    const float offset = top == r ? g - b : top == g ? b - r : r - g;
    const float turned = sector + offset / (range + 1e-12F) + (6 * tint.hue + 12);  // kept positive
    const float sixths = turned - 6 * float(int(turned * (1 / 6.0F)));
    const float value = least(top * tint.exposure, 1.0F);
    const float chroma = value * least(range / (top + 1e-12F) * tint.saturation, 1.0F);
    // A channel falls from `value` by `chroma` as the hue moves from one to two sixths away from its own.
    const auto channel = [=](float away) { return value - chroma * clamped(away - 1, 0.0F, 1.0F); };
    return {channel(3 - fabsf(sixths - 3)), channel(fabsf(sixths - 2)), channel(fabsf(sixths - 4))};
}

// Calls apply(change) for each of the tint's changes that does something, where change(colour) gives the new colour.
template <class Apply>
DUSK_HD void for_changes(const Tint& tint, Apply apply) {
    if (tint.brightness != 0 || tint.early_contrast != 1)
        apply([&](Triple colour) { return with_light(colour, tint.brightness, tint.early_contrast); });
    if (tint.hue != 0 || tint.saturation != 1 || tint.exposure != 1)
        apply([&](Triple colour) { return with_hsv(colour, tint); });
    if (tint.late_contrast != 1) apply([&](Triple colour) { return with_light(colour, 0, tint.late_contrast); });
}

DUSK_HD Triple tinted(Triple colour, const Tint& tint) {
    for_changes(tint, [&](auto change) { colour = change(colour); });
    return colour;
}

}  // namespace dusknet::pixels
