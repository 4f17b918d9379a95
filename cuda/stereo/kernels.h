#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet::cuda {

// One pair's sizes and device memory. An array has an element for each pixel unless it says otherwise.
struct StereoJob {
    int width = 0, height = 0, disparities = 0;
    uint8_t* rgb = nullptr;      // [2][pixels][3], the left image first
    uint32_t* slopes = nullptr;  // [2][pixels]
    uint32_t* left = nullptr;    // the census word, with the grey value in its top byte
    uint4* right = nullptr;      // the census words of x, x - 1, x - 2 and x - 3, at right_index(x, y)
    uint32_t* paths = nullptr;   // [4][pixels][32 * quads()]: L, a byte for each of four disparities
    uint8_t *winners = nullptr, *medians = nullptr;
    int *parents = nullptr, *areas = nullptr;  // union-find over the patches of `medians`
    float* disparity = nullptr;

    DUSK_HD size_t pixels() const { return static_cast<size_t>(width) * height; }
    // The groups of four disparities that each of a warp's lanes holds.
    int quads() const { return divide_up(disparities, 128); }
    // Columns four apart lie side by side, since those are what a warp's lanes read together. x is at least -margin.
    static constexpr int margin = 256;
    DUSK_HD int right_pitch() const { return round_up(margin + width, 4); }
    DUSK_HD int right_index(int x, int y) const {
        return y * right_pitch() + (x & 3) * (right_pitch() / 4) + (margin + x) / 4;
    }
};

// Starts the kernels that turn `rgb` into `disparity`.
void match_stereo(const StereoJob& job, cudaStream_t stream);

}  // namespace dusknet::cuda
