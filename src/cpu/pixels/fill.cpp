#include "cpu/pixels/fill.h"

#include <memory>

#include "core/parallel.h"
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

// The pixels under one row of the void flags.
DUSK_VECTORISED void fill_rows(const Fill fill, int row) {
    for (int x = 0; x < fill.voids.width; ++x) fill.voids(x, row) = is_void(fill, x, row) ? 1 : 0;
    const int side = fill.base << Fill::void_level;
    for (int y = row * side; y < least((row + 1) * side, fill.metres.height); ++y) {
        const float* metres = &fill.metres(0, y);
        float* nearness = &fill.nearness(0, y);
#pragma omp simd
        for (int x = 0; x < fill.metres.width; ++x) nearness[x] = nearness_of(metres[x]);
        for (int x = 0; x < fill.metres.width; ++x)
            if (nearness[x] == 0) nearness[x] = filled_nearness(fill, x, y);
    }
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
    DepthJob job(frame, guided, levelled);
    const auto workspace = std::make_unique_for_overwrite<std::byte[]>(job.workspace_bytes());
    FilledDepth filled{Image<float>(frame.depth.width, frame.depth.height, 1)};
    job.bind(workspace.get());
    job.fill.nearness.data = filled.nearness.pixels.data();

    const Fill& fill = job.fill;
    parallel_for(fill.cells[Fill::levels - 1].height, [&](int64_t band) { build_pyramid(fill, band); });
    parallel_for(fill.cores.height, [&](int64_t row) { mark_cores(fill, row); });
    parallel_for(1 + fill.voids.height, [&](int64_t task) {
        if (task == 0)
            filled.level = level_of(job);
        else
            fill_rows(fill, task - 1);
    });
    return filled;
}

}  // namespace dusknet::cpu
