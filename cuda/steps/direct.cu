#include "cuda/steps/direct.h"
#include "cuda/steps/sums.cuh"
#include "cuda/steps/windows.cuh"

namespace dusknet::cuda {
namespace {

// Blocks are at most 64 channels wide, which bounds their weights, and each takes enough pixels to pay for loading
// them.
Launch depthwise_sweep(const Queue& queue, const View& output, const Window& window) {
    Launch how = Sweep{output.shape.channels, output.shape.pixels(), 1, 2, 16, 8}.on(queue.card());
    how.shared_bytes = static_cast<int>(window.taps() * how.block.x * sizeof(Eight));
    return how;
}

// Turns the block's [channel][tap] weights into [tap][channel]. Tap t of this thread's is at [t * blockDim.x].
DUSK_DEVICE const Eight* share_weights(const View& kernel, int channels, int taps) {
    extern __shared__ Eight depthwise_weights[];
    const int first = 8 * blockIdx.y * blockDim.x,
              count = min(8 * static_cast<int>(blockDim.x), channels - first) * taps;
    for (int i = sweep_thread(); i < count; i += blockDim.x * blockDim.y)
        depthwise_weights[i % taps * blockDim.x + i / taps / 8][i / taps % 8] = kernel.at<float>()[first * taps + i];
    __syncthreads();
    return depthwise_weights + threadIdx.x;
}

DUSK_DEVICE void add_products(Eight& sum, const Eight& a, const Eight& b) {
    DUSK_UNROLL
    for (int i = 0; i < 8; ++i) sum[i] += a[i] * b[i];
}

}  // namespace

void convolve_depthwise(Queue& queue, const step::Convolve& step) {
    int* overflow = queue.overflow_flag(step.y.type);
    const Raster raster(step.y.shape);
    run_blocks(queue, depthwise_sweep(queue, step.y, step.window), [=] __device__() {
        const int channels = step.y.shape.channels, channel = sweep_channel();
        const Eight* weights = share_weights(step.kernel, channels, step.window.taps());
        const Affines affines = share_affines(channels, step.norm, step.bias);
        if (channel >= channels) return;
        for (int pixel = sweep_first_pixel(); pixel < step.y.shape.pixels(); pixel += sweep_stride()) {
            Eight sum{};
            each_tap(step.window, raster.position(pixel), step.x.shape, [&](int from, int tap) {
                add_products(sum, load_eight(step.x, from, channel), weights[tap * blockDim.x]);
            });
            sum = affines(sum);
            activate_eight(step.activation, sum);
            if (step.residual) sum += load_eight(step.residual, pixel, channel);
            store_eight(step.y, pixel, channel, sum, overflow);
        }
    });
}

void convolve_depthwise(Queue& queue, const step::ConvolveBackData& step) {
    int* overflow = queue.overflow_flag(step.dx.type);
    const Raster raster(step.dx.shape);
    const Reaches reaches(step.window);
    run_blocks(queue, depthwise_sweep(queue, step.dx, step.window), [=] __device__() {
        const int channel = sweep_channel();
        const Eight* weights = share_weights(step.kernel, step.dx.shape.channels, step.window.taps());
        if (channel >= step.dx.shape.channels) return;
        for (int pixel = sweep_first_pixel(); pixel < step.dx.shape.pixels(); pixel += sweep_stride()) {
            Eight sum = step.addend ? load_eight(step.addend, pixel, channel) : Eight{};
            reaches.each(raster.position(pixel), step.dy.shape, [&](int from, int tap) {
                add_products(sum, load_eight(step.dy, from, channel), weights[tap * blockDim.x]);
            });
            store_eight(step.dx, pixel, channel, sum, overflow);
        }
    });
}

// Each tap is a section of the sums.
void convolve_depthwise(Queue& queue, const step::ConvolveBackKernel& step) {
    const int taps = step.window.taps();
    const Raster raster(step.dy.shape);
    const SummingSweep sweep(queue, step.dy.shape.channels, step.dy.shape.pixels(), taps, 8);
    const Partials partials = sweep.partials;
    run_blocks(queue, sweep.launch, [=] __device__() {
        const int channel = sweep_channel(), tap_y = blockIdx.z / step.window.size,
                  tap_x = blockIdx.z % step.window.size;
        const int end = channel < step.dy.shape.channels ? step.dy.shape.pixels() : 0;
        Eight sum{};
        for (int pixel = sweep_first_pixel(); pixel < end; pixel += sweep_stride()) {
            const Position at = raster.position(pixel);
            const int y = step.window.input_y(at.y, tap_y), x = step.window.input_x(at.x, tap_x);
            if (contains(step.x.shape, y, x))
                add_products(sum, load_eight(step.dy, pixel, channel),
                             load_eight(step.x, pixel_at(step.x.shape, at.image, y, x), channel));
        }
        leave_partial_sums(partials, sum, {});
    });
    float* dkernel = step.dkernel.at<float>();
    finish_sums(queue, partials, [=] __device__(int tap, int channel, double sum, double /*unused*/) {
        dkernel[channel * taps + tap] += static_cast<float>(sum);
    });
}

void gather_windows(Queue& queue, const View& x, const Window& window, int groups, const Shape& output, float* matrix) {
    const Raster raster(output);
    const Divisor group_channels(x.shape.channels / groups), size(window.size);
    const int length = window.taps() * x.shape.channels;
    for_each_index(queue, output.pixels() * length, [=] __device__(int64_t i) {
        const auto [group_and_tap, channel] = group_channels.divide(static_cast<int>(i % length));
        const auto [group_and_row, tap_x] = size.divide(group_and_tap);
        const auto [group, tap_y] = size.divide(group_and_row);
        const Position at = raster.position(static_cast<int>(i / length));
        const int from_y = window.input_y(at.y, tap_y), from_x = window.input_x(at.x, tap_x);
        const float* pixel = x.at<float>(pixel_at(x.shape, at.image, from_y, from_x));
        matrix[i] = contains(x.shape, from_y, from_x) ? pixel[group * group_channels.value() + channel] : 0;
    });
}

void scatter_windows(Queue& queue, const float* matrix, const Window& window, int groups, const Shape& output,
                     const View& dx) {
    const Raster raster(dx.shape);
    const Reaches reaches(window);
    const int channels = dx.shape.channels, group_channels = channels / groups, taps = window.taps();
    for_each_index(queue, dx.shape.count(), [=] __device__(int64_t i) {
        const int pixel = static_cast<int>(i / channels), channel = static_cast<int>(i % channels);
        const float* column = matrix + channel / group_channels * taps * group_channels + channel % group_channels;
        float sum = 0;
        reaches.each(raster.position(pixel), output,
                     [&](int from, int tap) { sum += column[int64_t{from} * taps * channels + tap * group_channels]; });
        dx.at<float>(pixel)[channel] = sum;
    });
}

}  // namespace dusknet::cuda
