#include "cpu/pixels/fill.h"

#include <algorithm>
#include <memory>

#include "core/parallel.h"
#include "cpu/pixels/unpack.h"
#include "cpu/pixels/vectorised.h"
#include "plan/pixels/depth_job.h"

namespace dusknet::cpu {
namespace {

using namespace pixels;

// A band is one row of the coarsest cells, so it builds its part of every level without waiting for another.
DUSK_VECTORISED void build_pyramid(const Fill fill, int band) {
    for (int level = 0; level < Fill::levels; ++level) {
        const Grid<Cell> cells = fill.cells[level];
        const int rows = 1 << (Fill::levels - 1 - level);
        for (int y = band * rows; y < least((band + 1) * rows, cells.height); ++y)
            for (int x = 0; x < cells.width; ++x)
                cells(x, y) = level == 0 ? finest_cell(fill, x, y) : merged_cell(fill.cells[level - 1], x, y);
    }
}

DUSK_VECTORISED void mark_cores(const Fill fill, int row) {
    for (int x = 0; x < fill.cores.width; ++x) fill.cores(x, row) = is_core(fill, x, row) ? 1 : 0;
}

// The holes of a small square read the same few cells, so they are filled together, one to each lane of a vector.
// Loops over the lanes must not be unrolled before they are vectorised.
constexpr int block_side = 4, lanes = block_side * block_side;

DUSK_HD void fill_block(const Fill& fill, Rect block) {
    int xs[lanes] = {}, ys[lanes] = {}, holes = 0;
    for (int y = block.y; y < block.y + block.height; ++y)
        for (int x = block.x; x < block.x + block.width; ++x) {
            xs[holes] = x, ys[holes] = y;
            holes += fill.nearness(x, y) == 0 && !in_void(fill, x, y) ? 1 : 0;
        }
    if (holes == 0) return;

    float r[lanes] = {}, g[lanes] = {}, b[lanes] = {}, total[lanes] = {}, taken[lanes] = {};
    for (int i = 0; i < holes; ++i) {
        const Triple colour = guide_at(fill, xs[i], ys[i]);
        r[i] = colour.r, g[i] = colour.g, b[i] = colour.b;
    }
    for (int level = 0, unsettled = holes; level < Fill::levels && unsettled > 0; ++level) {
        float us[lanes], vs[lanes], weights[lanes] = {}, weighted[lanes] = {};
#pragma GCC unroll 1
        for (int i = 0; i < lanes; ++i) us[i] = in_cells(fill, level, xs[i]), vs[i] = in_cells(fill, level, ys[i]);
        for_cells_near(
            fill, level, block, [&](Cell cell, Point centre) __attribute__((always_inline)) {
#pragma GCC unroll 1
                for (int i = 0; i < lanes; ++i) {
                    const float weight = cell_weight(cell, centre, {us[i], vs[i]}, {r[i], g[i], b[i]});
                    weights[i] += weight, weighted[i] += weight * cell.nearness;
                }
            });
        unsettled = 0;
#pragma GCC unroll 1
        for (int i = 0; i < lanes; ++i) {
            Estimate estimate{total[i], taken[i]};
            estimate.add(level, weights[i], weighted[i]);
            total[i] = estimate.total, taken[i] = estimate.taken;
            unsettled += int(i < holes) & int(!estimate.is_settled());
        }
    }
    for (int i = 0; i < holes; ++i) fill.nearness(xs[i], ys[i]) = Estimate{total[i], taken[i]}.signed_nearness();
}

// A band is block_side rows of void flags, and so a whole number of blocks.
DUSK_VECTORISED void fill_band(const Fill fill, int band) {
    for (int y = band * block_side; y < least((band + 1) * block_side, fill.voids.height); ++y)
        for (int x = 0; x < fill.voids.width; ++x) fill.voids(x, y) = is_void(fill, x, y) ? 1 : 0;
    const int rows = block_side * (fill.base << Fill::void_level), width = fill.metres.width;
    const int top = band * rows, bottom = least(top + rows, fill.metres.height);
    const float* metres = fill.metres.data;
    float* nearness = fill.nearness.data;
    const int end = bottom * width;
#pragma omp simd  // the two may be the same memory
    for (int i = top * width; i < end; ++i) nearness[i] = nearness_of(metres[i]);
    for (int y = top; y < bottom; y += block_side)
        for (int x = 0; x < width; x += block_side)
            fill_block(fill, {x, y, least(block_side, width - x), least(block_side, bottom - y)});
}

Level level_of(const DepthJob& job) {
    const Levelling& levelling = job.levelling;
    Patch* end = levelling.patches.data;
    for (int y = 0; y < levelling.patches.height; ++y)
        for (int x = 0; x < levelling.patches.width; ++x) {
            *end = patch_at(job.fill.cells[Levelling::cell_level], levelling.rays, x, y);
            if (end->point.z > 0) ++end;
        }
    return find_level(levelling, [&](auto term) {
        Totals totals;
        for (const Patch* patch = levelling.patches.data; patch != end; ++patch) totals.add(term(*patch));
        return totals;
    });
}

}  // namespace

FilledDepth fill_depth(const Frame& frame, bool guided, bool levelled) {
    FilledDepth filled;
    fill_depth(frame, guided, levelled, filled);
    return filled;
}

void fill_depth(const FrameView& frame, bool guided, bool levelled, FilledDepth& filled) {
    const PixelView& depth = frame.depth;
    DepthJob job(frame, guided, levelled);
    const auto workspace = std::make_unique_for_overwrite<std::byte[]>(job.workspace_bytes());
    reshape(filled.nearness, depth.width, depth.height, 1);
    job.bind(workspace.get());
    job.fill.nearness.data = filled.nearness.pixels.data();
    // Other layouts become metres in the result's memory, a band at a time, just before that band is read.
    if (!depth.is_plain()) job.fill.metres.data = job.fill.nearness.data;

    const Fill& fill = job.fill;
    parallel_for(fill.cells[Fill::levels - 1].height, [&](int64_t band) {
        const int rows = fill.base << (Fill::levels - 1), top = int(band) * rows;
        if (!depth.is_plain()) unpack_depth_rows(depth, top, least(top + rows, depth.height), fill.nearness.data);
        build_pyramid(fill, band);
    });
    parallel_for(fill.cores.height, [&](int64_t row) { mark_cores(fill, row); });
    parallel_for(1 + divide_up(fill.voids.height, block_side), [&](int64_t task) {
        if (task == 0)
            filled.level = level_of(job);
        else
            fill_band(fill, task - 1);
    });
}

DepthMap network_fill(const Frame& frame) {
    DepthMap filled = fill_depth(frame, true, false).nearness;
    std::ranges::transform(filled.pixels, frame.depth.pixels, filled.pixels.begin(),
                           [](float nearness, float raw) { return nearness < 0 ? -1 / nearness : raw; });
    return filled;
}

}  // namespace dusknet::cpu
