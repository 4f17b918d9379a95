// How a kernel walks a map: a thread keeps to eight channels and strides over the pixels, so what belongs to a channel
// stays in its registers. Blocks have up to 32 threads across, and the grid is (pixels, channels, sections).
#pragma once
#include <algorithm>

#include "cuda/runtime/affines.cuh"
#include "cuda/runtime/queue.cuh"

namespace dusknet::cuda {

constexpr int sweep_threads = 256;

struct Sweep {
    int channels;
    int64_t pixels;                      // in a section
    int sections = 1;                    // which the kernel tells apart by blockIdx.z
    int pixels_per_thread = 4;           // at least, where there are enough
    int blocks_per_multiprocessor = 24;  // at most, over the kernel's whole run
    int widest = 32;

    Launch on(const Card& card) const {
        const int units = divide_up(channels, 8), strips = divide_up(units, widest);
        const int across = divide_up(units, strips), down = sweep_threads / across;
        const int most = std::max(1, card.multiprocessors * blocks_per_multiprocessor / (strips * sections));
        const int blocks = std::min<int64_t>(most, divide_up<int64_t>(pixels, down * pixels_per_thread));
        return overlapping(dim3(blocks, strips, sections), dim3(across, down));
    }
};

DUSK_DEVICE int sweep_width() { return 8 * blockDim.x; }  // a block's channels
DUSK_DEVICE int sweep_channel() { return 8 * (blockIdx.y * blockDim.x + threadIdx.x); }
DUSK_DEVICE int sweep_thread() { return threadIdx.y * blockDim.x + threadIdx.x; }
DUSK_DEVICE int sweep_first_pixel() { return blockIdx.x * blockDim.y + threadIdx.y; }
DUSK_DEVICE int sweep_stride() { return gridDim.x * blockDim.y; }

// Each of the block's channels has its Count constants worked out once, by compute(channel, constants).
template <int Count, class Compute>
DUSK_DEVICE void share_constants(int channels, Eight (&mine)[Count], Compute compute) {
    __shared__ Eight table[Count][32];
    const int thread = sweep_thread(), channel = blockIdx.y * sweep_width() + thread;
    if (thread < sweep_width()) {
        float constants[Count] = {};
        if (channel < channels) compute(channel, constants);
        DUSK_UNROLL
        for (int i = 0; i < Count; ++i) table[i][thread / 8][thread % 8] = constants[i];
    }
    __syncthreads();
    DUSK_UNROLL
    for (int i = 0; i < Count; ++i) mine[i] = table[i][threadIdx.x];
}

DUSK_DEVICE Affines share_affines(int channels, const Norm& norm, const View& bias) {
    Eight constants[2];
    share_constants(channels, constants, [&](int channel, float* out) {
        const Affine<float> affine = channel_affine(norm, bias, channel);
        out[0] = affine.gain, out[1] = affine.offset;
    });
    return {constants[0], constants[1]};
}

// Calls visit(pixel, a, b) for this thread's share of the block's section. `b` has a's type, or is absent and reads
// as zeros. Narrow maps are fetched four pixels at a time, to keep enough bytes in flight.
template <class Visit>
DUSK_DEVICE void sweep_pixels(const View& a, const View& b, Visit visit) {
    const int channel = sweep_channel(), stride = sweep_stride();
    if (channel >= a.shape.channels) return;
    const int count = a.shape.batch / gridDim.z * a.shape.area(), end = (blockIdx.z + 1) * count;
    int pixel = blockIdx.z * count + sweep_first_pixel();
    if (a.type == Type::f32) {
#pragma unroll 1
        for (; pixel < end; pixel += stride)
            visit(pixel, load_eight(a, pixel, channel), b ? load_eight(b, pixel, channel) : Eight{});
        return;
    }
    constexpr int together = 4;
#pragma unroll 1
    for (; pixel < end; pixel += together * stride) {
        uint4 first[together] = {}, second[together] = {};
        DUSK_UNROLL
        for (int i = 0; i < together; ++i) {
            if (pixel + i * stride < end) first[i] = narrow_bits(a, pixel + i * stride, channel);
            if (pixel + i * stride < end && b) second[i] = narrow_bits(b, pixel + i * stride, channel);
        }
        DUSK_UNROLL
        for (int i = 0; i < together; ++i)
            if (pixel + i * stride < end)
                visit(pixel + i * stride, unpack(first[i], a.type), unpack(second[i], a.type));
    }
}

template <class Work>
__global__ void __launch_bounds__(sweep_threads) in_blocks(const __grid_constant__ Work work) {
    follow_previous_kernel();
    work();
}

// Runs work() in every thread.
template <class Work>
void run_blocks(Queue& queue, const Launch& how, const Work& work) {
    launch(in_blocks<Work>, queue, how, work);
}

template <class Work>
__global__ void __launch_bounds__(sweep_threads) each_eight(Shape shape, const __grid_constant__ Work work) {
    follow_previous_kernel();
    if (sweep_channel() >= shape.channels) return;
    for (int pixel = sweep_first_pixel(); pixel < shape.pixels(); pixel += sweep_stride()) work(pixel, sweep_channel());
}

// Runs work(pixel, first of eight channels) over a map.
template <class Work>
void for_each_eight(Queue& queue, const Shape& shape, const Work& work) {
    const Sweep sweep{.channels = shape.channels, .pixels = shape.pixels(), .pixels_per_thread = 1};
    launch(each_eight<Work>, queue, sweep.on(queue.card()), shape, work);
}

}  // namespace dusknet::cuda
