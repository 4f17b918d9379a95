#pragma once
#include "cuda/steps/sums.h"
#include "cuda/steps/sweep.cuh"

namespace dusknet::cuda {

// The sum over each run of Lanes threads, in all of them. Lanes is a warp, or the whole block.
template <int Lanes>
DUSK_DEVICE float sum_of_lanes(float value) {
    DUSK_UNROLL
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
    if constexpr (Lanes > 32) {
        __shared__ float warps[Lanes / 32];
        warps[threadIdx.x / 32] = value;
        __syncthreads();
        value = 0;
        DUSK_UNROLL
        for (const float part : warps) value += part;
    }
    return value;
}

// A sweep in which each block leaves one row of partial sums.
struct SummingSweep {
    Launch launch;
    Partials partials;

    SummingSweep(Queue& queue, int channels, int64_t pixels, int sections = 1, int blocks_per_multiprocessor = 2)
        : launch(Sweep{channels, pixels, sections, 8, blocks_per_multiprocessor}.on(queue.card())),
          partials(queue, sections, static_cast<int>(launch.grid.x), channels) {}
};

// Every thread of the block must call it.
DUSK_DEVICE void leave_partial_sums(const Partials& partials, const Eight& first, const Eight& second) {
    __shared__ Eight table[2][sweep_threads];
    const int thread = sweep_thread(), channel = blockIdx.y * sweep_width() + thread;
    table[0][thread] = first, table[1][thread] = second;
    __syncthreads();
    if (thread >= sweep_width() || channel >= partials.channels) return;
    float2 sums{};
    for (unsigned from = thread / 8; from < blockDim.x * blockDim.y; from += blockDim.x)
        sums.x += table[0][from][thread % 8], sums.y += table[1][from][thread % 8];
    partials.at(blockIdx.z * gridDim.x + blockIdx.x, channel) = sums;
}

constexpr int finish_channels = 4, finish_lanes = 64;

template <class Finish>
__global__ void __launch_bounds__(finish_channels* finish_lanes)
    add_partials(Partials partials, const __grid_constant__ Finish finish) {
    follow_previous_kernel();
    constexpr int warps = finish_channels * finish_lanes / 32;
    __shared__ double table[2][warps][finish_channels];
    const int column = threadIdx.x % finish_channels, channel = blockIdx.x * finish_channels + column;
    double first = 0, second = 0;
    if (channel < partials.channels) {
#pragma unroll 4
        for (int row = threadIdx.x / finish_channels; row < partials.rows; row += finish_lanes) {
            const float2 part = partials.at(blockIdx.y * partials.rows + row, channel);
            first += part.x, second += part.y;
        }
    }
    DUSK_UNROLL
    for (int distance = 16; distance >= finish_channels; distance /= 2)
        first += __shfl_xor_sync(~0U, first, distance), second += __shfl_xor_sync(~0U, second, distance);
    if (threadIdx.x % 32 < finish_channels)
        table[0][threadIdx.x / 32][column] = first, table[1][threadIdx.x / 32][column] = second;
    __syncthreads();
    if (threadIdx.x >= finish_channels || channel >= partials.channels) return;
    DUSK_UNROLL
    for (int warp = 1; warp < warps; ++warp) first += table[0][warp][column], second += table[1][warp][column];
    finish(blockIdx.y, channel, first, second);
}

// Calls finish(section, channel, first sum, second sum) on the device.
template <class Finish>
void finish_sums(Queue& queue, const Partials& partials, const Finish& finish) {
    const dim3 grid(divide_up(partials.channels, finish_channels), partials.sections);
    launch(add_partials<Finish>, queue, overlapping(grid, finish_channels * finish_lanes), partials, finish);
}

}  // namespace dusknet::cuda
