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
    static constexpr int levels = 6, void_level = 1;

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

// Whether at most `share` of the cells around one have a reading, looking at every `step`th, `reach` times each way.
DUSK_HD bool is_mostly_empty(const Grid<Cell>& cells, int column, int row, int reach, int step, float share) {
    const int left = least(reach, column / step), right = least(reach, (cells.width - 1 - column) / step);
    const int up = least(reach, row / step), down = least(reach, (cells.height - 1 - row) / step);
    int allowed = int(share * float((left + 1 + right) * (up + 1 + down)));
    for (int j = -up; j <= down && allowed >= 0; ++j)
        for (int i = -left; i <= right; ++i) allowed -= cells(column + i * step, row + j * step).coverage != 0 ? 1 : 0;
    return allowed >= 0;
}

// A void's core is the centre of a square that is empty but for stray readings. The square twice as wide must be
// mostly empty too, which a dark screen's or a shiny table's is not.
DUSK_HD bool is_core(const Fill& fill, int column, int row) {
    const Grid<Cell>& cells = fill.cells[Fill::void_level];
    const int radius = fill.void_radius;
    return cells(column, row).coverage == 0 && cells.holds(column - radius, row - radius) &&
           cells.holds(column + radius, row + radius) && is_mostly_empty(cells, column, row, radius, 1, 0.1F) &&
           is_mostly_empty(cells, column, row, radius, 2, 0.35F);
}

// The void is the cores' squares and one cell more, so that it reaches right up to the outline of what stands in it.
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

// The quadratic B-spline, which is zero from 1.5 on.
DUSK_HD float spline(float offset) {
    const float distance = fabsf(offset), edge = most(1.5F - distance, 0.0F);
    return distance < 0.5F ? 0.75F - distance * distance : 0.5F * edge * edge;
}

// Never zero, so that a hole unlike all its neighbours is still filled.
DUSK_HD float likeness(Triple colour, Cell cell) {
    constexpr float tolerance = 3 * 12 * 12;  // 12 levels in each channel
    const float r = colour.r - cell.r, g = colour.g - cell.g, b = colour.b - cell.b;
    const float falloff = tolerance / (tolerance + r * r + g * g + b * b);
    return falloff * falloff;
}

// Where a pixel's centre lies along a level's cells.
DUSK_HD float in_cells(const Fill& fill, int level, int pixel) {
    return (float(pixel) + 0.5F) * (1 / float(fill.base << level));
}

// Calls visit(cell, its centre) for each cell of a level that has readings and is close enough to count for some of
// the pixels.
template <class Visit>
DUSK_HD void for_cells_near(const Fill& fill, int level, Rect pixels, Visit visit) {
    const Grid<Cell> cells = fill.cells[level];
    const auto cell_of = [&](int pixel) { return int(in_cells(fill, level, pixel)); };
    const int left = most(cell_of(pixels.x) - 1, 0), top = most(cell_of(pixels.y) - 1, 0);
    const int right = least(cell_of(pixels.x + pixels.width - 1) + 1, cells.width - 1);
    const int bottom = least(cell_of(pixels.y + pixels.height - 1) + 1, cells.height - 1);
    for (int y = top; y <= bottom; ++y)
        for (int x = left; x <= right; ++x)
            if (const Cell cell = cells(x, y); cell.coverage != 0) visit(cell, Point{x + 0.5F, y + 0.5F});
}

// `at` is the hole's place among the cells.
DUSK_HD float cell_weight(Cell cell, Point centre, Point at, Triple colour) {
    return spline(at.x - centre.x) * spline(at.y - centre.y) * cell.coverage * likeness(colour, cell);
}

// Each level, finest first, takes a share of what the finer ones have left, in proportion to its cells' weights.
struct Estimate {
    float total = 0, taken = 0;

    DUSK_HD void add(int level, float weights, float weighted_nearness) {
        const float trust = (64 / 255.0F) / float(1 << level), left = 1 - taken;
        const float scale = weights > 0 ? left * least(trust, 1 / weights) : 0;
        total += scale * weighted_nearness;
        taken = trust * weights < 1 ? taken + scale * weights : 1;
    }
    DUSK_HD bool is_settled() const { return taken >= 1; }
    DUSK_HD float signed_nearness() const { return taken > 0 ? -total / taken : 0; }
};

DUSK_HD bool in_void(const Fill& fill, int x, int y) {
    return fill.voids(int(in_cells(fill, Fill::void_level, x)), int(in_cells(fill, Fill::void_level, y))) != 0;
}

}  // namespace dusknet::pixels
