// The network's fill, and the search for gravity and the floor, for a batch of frames of any sizes.
//
// Computes   math/pixels/fill.h and level.h; blockIdx.z is the frame.
// Method     A block builds every level of its part of the pyramid. Stages that do not need each other share a launch,
//            and the search, which is one block and all latency, runs beside the fill of the pixels.
// Writes     Each job's workspace and nearness. No atomics: the same frame gives the same bits.
// Checked    Against the CPU's encoder in tests/cuda/encoder_test.cpp.
#include <algorithm>

#include "cuda/pixels/kernels.h"
#include "cuda/runtime/launch.cuh"

namespace dusknet::cuda {
namespace {

using namespace pixels;

constexpr int pyramid_side = 1 << (Fill::levels - 1);  // in finest cells
constexpr int pyramid_threads = pyramid_side * pyramid_side;
constexpr int threads = 256, warp = 32;
constexpr int search_threads = 512;

template <class T, class Work>
DUSK_DEVICE void for_own_element(const Grid<T>& grid, int64_t index, Work work) {
    if (index < grid.count()) grid.data[index] = work(int(index) % grid.width, int(index) / grid.width);
}

__global__ __launch_bounds__(pyramid_threads) void build_pyramids(const DepthJob* __restrict__ jobs) {
    const Fill& fill = jobs[blockIdx.z].fill;
    for (int level = 0, side = pyramid_side; level < Fill::levels; ++level, side /= 2) {
        const int x = blockIdx.x * side + threadIdx.x % side, y = blockIdx.y * side + threadIdx.x / side;
        if (int(threadIdx.x) < side * side && fill.cells[level].holds(x, y))
            fill.cells[level](x, y) = level == 0 ? finest_cell(fill, x, y) : merged_cell(fill.cells[level - 1], x, y);
        __syncthreads();
    }
}

__global__ void find_cores_and_patches(const DepthJob* __restrict__ jobs) {
    const Fill& fill = jobs[blockIdx.z].fill;
    const Levelling& levelling = jobs[blockIdx.z].levelling;
    if (blockIdx.y == 0)
        for_own_element(fill.cores, thread_index(), [&](int x, int y) { return is_core(fill, x, y); });
    else
        for_own_element(levelling.patches, thread_index(), [&](int x, int y) {
            return patch_at(fill.cells[Levelling::cell_level], levelling.rays, x, y);
        });
}

__global__ void find_voids(const DepthJob* __restrict__ jobs) {
    const Fill& fill = jobs[blockIdx.z].fill;
    for_own_element(fill.voids, thread_index(), [&](int x, int y) { return is_void(fill, x, y); });
}

DUSK_DEVICE float filled_nearness(const Fill& fill, int x, int y) {
    const float reading = nearness_of(fill.metres(x, y));
    if (reading > 0 || in_void(fill, x, y)) return reading;
    const Triple colour = guide_at(fill, x, y);
    Estimate estimate;
    for (int level = 0; level < Fill::levels && !estimate.is_settled(); ++level) {
        const Point at{in_cells(fill, level, x), in_cells(fill, level, y)};
        float weights = 0, weighted = 0;
        for_cells_near(fill, level, {x, y, 1, 1}, [&](Cell cell, Point centre) {
            const float weight = cell_weight(cell, centre, at, colour);
            weights += weight, weighted += weight * cell.nearness;
        });
        estimate.add(level, weights, weighted);
    }
    return estimate.signed_nearness();
}

DUSK_DEVICE Totals warp_total(Totals totals) {
    for (int distance = warp / 2; distance > 0; distance /= 2)
        for (float& value : totals.value) value += __shfl_xor_sync(~0U, value, distance);
    return totals;
}

// Every thread of the block gets the same total, so all take the same path through the search.
struct BlockSum {
    Grid<Patch> patches;

    template <class Term>
    DUSK_DEVICE Totals operator()(Term term) const {
        constexpr int warps = search_threads / warp;
        __shared__ float partial[Totals::count][warps];
        Totals totals;
#pragma unroll 4
        for (int i = threadIdx.x; i < patches.count(); i += search_threads) totals.add(term(patches.data[i]));
        totals = warp_total(totals);
        const int lane = threadIdx.x % warp;
        if (lane == 0)
            for (int i = 0; i < Totals::count; ++i) partial[i][threadIdx.x / warp] = totals.value[i];
        __syncthreads();
        for (int i = 0; i < Totals::count; ++i) totals.value[i] = lane < warps ? partial[i][lane] : 0;
        __syncthreads();
        return warp_total(totals);
    }
};

__global__ __launch_bounds__(search_threads, 2) void level_and_fill(const DepthJob* __restrict__ jobs) {
    const DepthJob& job = jobs[blockIdx.z];
    if (blockIdx.x == 0) {
        const Level level = find_level(job.levelling, BlockSum{job.levelling.patches});
        if (threadIdx.x == 0) *job.levelling.found = level;
    } else {
        for_own_element(job.fill.nearness, thread_index() - search_threads,
                        [&](int x, int y) { return filled_nearness(job.fill, x, y); });
    }
}

}  // namespace

void fill_depth(std::span<const DepthJob> jobs, const DepthJob* on_device, cudaStream_t stream) {
    int columns = 0, rows = 0, flags = 0, area = 0;
    for (const DepthJob& job : jobs) {
        columns = std::max(columns, job.fill.cells[Fill::levels - 1].width);
        rows = std::max(rows, job.fill.cells[Fill::levels - 1].height);
        flags = std::max(flags, job.fill.voids.count());  // there are fewer patches than these
        area = std::max(area, job.fill.nearness.count());
    }
    const unsigned frames = jobs.size(), flag_blocks = divide_up(flags, threads);
    launch(build_pyramids, {dim3(columns, rows, frames), pyramid_threads, stream}, on_device);
    launch(find_cores_and_patches, {dim3(flag_blocks, 2, frames), threads, stream}, on_device);
    launch(find_voids, {dim3(flag_blocks, 1, frames), threads, stream}, on_device);
    launch(level_and_fill, {dim3(1 + divide_up(area, search_threads), 1, frames), search_threads, stream}, on_device);
}

}  // namespace dusknet::cuda
