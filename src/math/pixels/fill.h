// The network's fill. Readings are averaged into a pyramid, with their colours. A hole takes the nearby cells that are
// most like it in colour, from the finest levels that have any. Large voids are left empty, which means far.
//
// The result is one map of signed nearness: 1 / metres for a reading, -1 / metres where it was filled, 0 in a void.
// Each function computes one element from the earlier stages alone, so the elements may run in any order.
#pragma once
#include <cstdint>

#include "math/pixels/colour.h"
#include "math/pixels/warp.h"

namespace dusknet::pixels {

// The means over the readings in a square of pixels.
struct alignas(8) Cell {
    float nearness;
    uint8_t r, g, b;
    uint8_t coverage;  // the share of pixels with a reading, in 255ths, rounded up
};

template <class T>
struct Grid {
    T* data = nullptr;
    int width = 0, height = 0;

    DUSK_HD int count() const { return width * height; }
    DUSK_HD bool holds(int x, int y) const { return Rect{0, 0, width, height}.holds(x, y); }
    DUSK_HD T& operator()(int x, int y) const { return data[y * width + x]; }
};

// One frame's fill, in one device's memory.
struct Fill {
    static constexpr int levels = 5, void_level = 1;

    Grid<const float> metres;
    Grid<const uint8_t> guide;  // three bytes a pixel, at any resolution; without data, all is one colour
    float guide_step_x = 1, guide_step_y = 1;
    int base = 1;         // the side of a finest cell, in pixels; each level doubles it
    int void_radius = 1;  // in cells of void_level
    Grid<Cell> cells[levels];
    Grid<uint8_t> cores, voids;  // flags for the cells of void_level
    Grid<float> nearness;
};

// The limits keep every later product finite.
DUSK_HD float nearness_of(float metres) {
    return metres > 0 && metres < INFINITY ? 1 / clamped(metres, 1e-3F, 1e5F) : 0;
}

DUSK_HD Triple guide_at(const Fill& fill, int x, int y) {
    if (fill.guide.data == nullptr) return {};
    const int column = int((x + 0.5F) * fill.guide_step_x), row = int((y + 0.5F) * fill.guide_step_y);
    const uint8_t* rgb = fill.guide.data + 3 * (row * fill.guide.width + column);
    return {float(rgb[0]), float(rgb[1]), float(rgb[2])};
}

struct CellSums {
    float weight = 0, nearness = 0, r = 0, g = 0, b = 0;

    DUSK_HD void add(float share, float value, Triple colour) {
        weight += share, nearness += share * value, r += share * colour.r, g += share * colour.g, b += share * colour.b;
    }
    DUSK_HD void add(Cell cell) { add(cell.coverage, cell.nearness, {float(cell.r), float(cell.g), float(cell.b)}); }

    // `parts` were added, each with a weight of 255 if it was full.
    DUSK_HD Cell mean(int parts) const {
        const float scale = 1 / most(weight, 1.0F);
        const auto byte = [=](float sum) { return uint8_t(int(fmaf(sum, scale, 0.5F))); };
        return {nearness * scale, byte(r), byte(g), byte(b), uint8_t(int((weight + float(parts - 1)) / float(parts)))};
    }
};

DUSK_HD Cell finest_cell(const Fill& fill, int column, int row) {
    CellSums sums;
    for (int y = row * fill.base; y < least((row + 1) * fill.base, fill.metres.height); ++y)
        for (int x = column * fill.base; x < least((column + 1) * fill.base, fill.metres.width); ++x) {
            const float nearness = nearness_of(fill.metres(x, y));
            sums.add(nearness > 0 ? 255 : 0, nearness, guide_at(fill, x, y));
        }
    return sums.mean(fill.base * fill.base);
}

DUSK_HD Cell merged_cell(const Grid<Cell>& finer, int column, int row) {
    CellSums sums;
    for (int y = 2 * row; y < least(2 * row + 2, finer.height); ++y)
        for (int x = 2 * column; x < least(2 * column + 2, finer.width); ++x) sums.add(finer(x, y));
    return sums.mean(4);
}

// A void's core is an empty cell at the centre of a square that is nine tenths empty, so stray readings do not hide it.
DUSK_HD bool is_core(const Fill& fill, int column, int row) {
    const Grid<Cell>& cells = fill.cells[Fill::void_level];
    const int radius = fill.void_radius, side = 2 * radius + 1;
    if (!cells.holds(column - radius, row - radius) || !cells.holds(column + radius, row + radius)) return false;
    if (cells(column, row).coverage != 0) return false;
    int occupied = 0;
    for (int y = row - radius; y <= row + radius; ++y) {
        for (int x = column - radius; x <= column + radius; ++x) occupied += cells(x, y).coverage != 0 ? 1 : 0;
        if (10 * occupied > side * side) return false;
    }
    return true;
}

// The void is all such squares and one cell more, so that it reaches right up to the outline of what stands in it.
DUSK_HD bool is_void(const Fill& fill, int column, int row) {
    if (fill.cells[Fill::void_level](column, row).coverage == 255) return false;
    const int reach = fill.void_radius + 1;
    for (int y = most(row - reach, 0); y <= least(row + reach, fill.cores.height - 1); ++y) {
        int found = 0;
        for (int x = most(column - reach, 0); x <= least(column + reach, fill.cores.width - 1); ++x)
            found |= fill.cores(x, y);
        if (found != 0) return true;
    }
    return false;
}

// The quadratic B-spline's weight for the cell at offset -1, 0 or 1, from a point `t` past the middle cell's centre.
DUSK_HD float spline_weight(int offset, float t) {
    const float edge = 0.5F + offset * t;
    return offset == 0 ? 0.75F - t * t : 0.5F * edge * edge;
}

// Never zero, so that a hole unlike all its neighbours is still filled.
DUSK_HD float likeness(Triple colour, Cell cell) {
    constexpr float tolerance = 3 * 12 * 12;  // 12 levels in each channel
    const float r = colour.r - cell.r, g = colour.g - cell.g, b = colour.b - cell.b;
    const float falloff = tolerance / (tolerance + r * r + g * g + b * b);
    return falloff * falloff;
}

// Each level, finest first, takes a share of what the finer ones have left, in proportion to its support.
DUSK_HD float hole_nearness(const Fill& fill, int x, int y) {
    const Triple colour = guide_at(fill, x, y);
    float u = (x + 0.5F) / fill.base, v = (y + 0.5F) / fill.base, trust = 16 / 255.0F;
    float total = 0, taken = 0;
    for (int level = 0; level < Fill::levels && taken < 1; ++level, u /= 2, v /= 2, trust /= 2) {
        const Grid<Cell>& cells = fill.cells[level];
        const int column = int(u), row = int(v);
        float weights = 0, sum = 0;
        for (int j = -1; j <= 1; ++j)
            for (int i = -1; i <= 1; ++i) {
                if (!cells.holds(column + i, row + j)) continue;
                const Cell cell = cells(column + i, row + j);
                const float weight = spline_weight(i, u - column - 0.5F) * spline_weight(j, v - row - 0.5F) *
                                     cell.coverage * likeness(colour, cell);
                weights += weight, sum += weight * cell.nearness;
            }
        const float share = (1 - taken) * least(trust * weights, 1.0F);
        total += weights > 0 ? share * sum / weights : 0;
        taken += share;
    }
    return taken > 0 ? total / taken : 0;
}

DUSK_HD float filled_nearness(const Fill& fill, int x, int y) {
    const float reading = nearness_of(fill.metres(x, y));
    if (reading > 0) return reading;
    const int side = fill.base << Fill::void_level;
    return fill.voids(x / side, y / side) != 0 ? 0 : -hole_nearness(fill, x, y);
}

}  // namespace dusknet::pixels
