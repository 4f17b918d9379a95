// The formulas of semi-global matching. Left pixel x with disparity d matches right pixel x - d.
//   C(p, d) = the number of bits in which the two pixels' census words differ
//   L(p, d) = C(p, d) + min(L(q, d), L(q, d +- 1) + step_penalty, m + jump_penalty) - m,   m = min over k of L(q, k)
//   S(p, d) = min(255, the sum of L over the paths that reach p, by way of q, from left, right, above and below)
// Outside an image its edge repeats. All but the last division is in integers, so both devices choose alike.
#pragma once
#include <cstddef>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet::stereo {

constexpr int census_radius = 3, census_bits = 24;
constexpr int step_penalty = 12, largest_jump_penalty = 80, least_jump_penalty = 30;
constexpr int largest_speckle = 100;  // pixels
constexpr int slope_window = 8;       // columns, from x - 4
constexpr uint8_t unmatched = 0;      // as a whole disparity; a true 0 is too far to measure

template <class T>
DUSK_HD T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
DUSK_HD T greater(T a, T b) {
    return a < b ? b : a;
}

DUSK_HD int clamped(int value, int low, int high) { return lesser(greater(value, low), high); }

DUSK_HD uint8_t gap(uint8_t a, uint8_t b) { return greater(a, b) - lesser(a, b); }

DUSK_HD uint8_t grey_of(const uint8_t* rgb) {
    return static_cast<uint16_t>(77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8;
}

// Matching reads grey values smoothed down the columns, which quietens noise and blurs no disparity.
DUSK_HD uint8_t smoothed(uint8_t above, uint8_t grey, uint8_t below) { return (above + 2 * grey + below + 2) >> 2; }

// Which of two pixels of the 7x7 window is brighter. Twelve bits compare pixels two columns apart, which keeps edges
// sharp. Twelve compare every other pixel with the one opposite it, which withstands noise.
DUSK_HD bool census_bit(const uint8_t* grey, ptrdiff_t pitch, int bit) {
    if (bit < 12) {
        const uint8_t* between = grey + (bit / 4 * 2 - 2) * pitch + bit % 4 - (bit % 4 < 2 ? 2 : 1);
        return between[-1] > between[1];
    }
    constexpr int side = 2 * census_radius + 1;
    const int place = 2 * (bit - 12) + 1;
    const ptrdiff_t offset = (place / side - census_radius) * pitch + place % side - census_radius;
    return grey[offset] > grey[-offset];
}

// Depth tends to jump where brightness does, so a jump is cheaper there.
DUSK_HD uint8_t jump_penalty(uint8_t grey, uint8_t previous_grey) {
    const uint8_t contrast = lesser<uint8_t>(gap(grey, previous_grey), largest_jump_penalty / 3);
    return greater<uint8_t>(largest_jump_penalty - 3 * contrast, least_jump_penalty);
}

// `rival` is the least S more than one disparity away from the best.
DUSK_HD bool is_unique(uint8_t best, uint8_t rival) { return rival > best + best / 16; }

// For the left-right check, and for the neighbours that make up a surface.
DUSK_HD bool agree(uint8_t a, uint8_t b) { return gap(a, b) <= 1; }
DUSK_HD bool joined(uint8_t a, uint8_t b) { return lesser(a, b) != unmatched && agree(a, b); }

DUSK_HD uint8_t median_of(uint8_t a, uint8_t b, uint8_t c) { return greater(lesser(a, b), lesser(greater(a, b), c)); }

// Of a 3x3 window: the median of the columns' greatest minimum, median median and least maximum.
DUSK_HD uint8_t median_of(const uint8_t* above, const uint8_t* row, const uint8_t* below, int left, int x, int right) {
    const auto low = [&](int i) { return lesser(lesser(above[i], row[i]), below[i]); };
    const auto middle = [&](int i) { return median_of(above[i], row[i], below[i]); };
    const auto high = [&](int i) { return greater(greater(above[i], row[i]), below[i]); };
    return median_of(greater(greater(low(left), low(x)), low(right)), median_of(middle(left), middle(x), middle(right)),
                     lesser(lesser(high(left), high(x)), high(right)));
}

// Sobel's horizontal response, which a difference in exposure hardly moves, as a byte.
DUSK_HD uint32_t slope_at(const uint8_t* grey, ptrdiff_t pitch) {
    const int16_t response =
        grey[1 - pitch] - grey[-1 - pitch] + 2 * (grey[1] - grey[-1]) + grey[1 + pitch] - grey[pitch - 1];
    return static_cast<uint8_t>(lesser<int16_t>(greater<int16_t>(response, -63), 63) + 63);
}

// The slopes of rows y - 2, y and y + 2, so that a run of words is a window.
DUSK_HD uint32_t slopes_at(const uint8_t* grey, ptrdiff_t pitch) {
    return slope_at(grey - 2 * pitch, pitch) | slope_at(grey, pitch) << 8 | slope_at(grey + 2 * pitch, pitch) << 16;
}

// Adds the fraction of a pixel, from a V through the slope windows' absolute differences at d - 1, d and d + 1.
// A curve through S would be drawn towards whole pixels by the step penalty. An unmatched pixel stays 0.
DUSK_HD float refined(int whole, int below, int at, int above) {
    const int rise = greater(greater(below, above) - at, 1);
    const int shift = whole == unmatched ? 0 : clamped(below - above, -rise, rise);
    return static_cast<float>(2 * rise * whole + shift) / static_cast<float>(2 * rise);
}

}  // namespace dusknet::stereo
