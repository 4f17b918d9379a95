#include "cuda/steps/direct.h"
#include "cuda/steps/sums.cuh"
#include "cuda/steps/windows.cuh"

namespace dusknet::cuda {
namespace {

// Turns the block's [channel][tap] weights into [tap][channel]. Tap t of this thread's is at [t * blockDim.x].
DUSK_DEVICE const Eight* share_weights(const View& kernel, int channels, int taps) {
    extern __shared__ Eight depthwise_weights[];
    const int first = blockIdx.y * sweep_width(), count = min(sweep_width(), channels - first) * taps;
    for (int i = sweep_thread(); i < count; i += blockDim.x * blockDim.y)
        depthwise_weights[i % taps * blockDim.x + i / taps / 8][i / taps % 8] = kernel.at<float>()[first * taps + i];
    __syncthreads();
    return depthwise_weights + threadIdx.x;
}

DUSK_DEVICE void add_products(Eight& sum, const Eight& a, const Eight& b) {
    DUSK_UNROLL
    for (int i = 0; i < 8; ++i) sum[i] += a[i] * b[i];
}

// Narrow maps are fetched nine taps at a time, or a small map would spend its time waiting for each in turn.
template <class Ties>
DUSK_DEVICE Eight weigh_window(const View& map, const Ties& ties, Position at, const Eight* weights) {
    const int channel = sweep_channel(), taps = ties.window.taps();
    Eight sum{};
    if (map.type == Type::f32) {
        each_tap(ties, at, [&](int from, int tap) {
            add_products(sum, load_eight(map, from, channel), weights[tap * blockDim.x]);
        });
        return sum;
    }
    constexpr int together = 9;
#pragma unroll 1
    for (int first = 0, tap_y = 0, tap_x = 0; first < taps; first += together) {
        uint4 bits[together] = {};
        DUSK_UNROLL
        for (int i = 0; i < together; ++i) {
            if (const int from = ties(at, tap_y, tap_x); from >= 0 && first + i < taps)
                bits[i] = narrow_bits(map, from, channel);
            if (++tap_x == ties.window.size) tap_x = 0, ++tap_y;
        }
        with_known_type(map.type, [&](Type type) {
            DUSK_UNROLL
            for (int i = 0; i < together; ++i)
                if (first + i < taps) add_products(sum, unpack(bits[i], type), weights[(first + i) * blockDim.x]);
        });
    }
    return sum;
}

// y = activation(norm or bias(the weighted window)) + residual.
template <class Ties>
__global__ void __launch_bounds__(sweep_threads, 2)
    depthwise(const __grid_constant__ step::Convolve step, Ties ties, Raster raster, int* overflow) {
    follow_previous_kernel();
    const int channels = step.y.shape.channels, channel = sweep_channel();
    const Eight* weights = share_weights(step.kernel, channels, ties.window.taps());
    const Affines affines = share_affines(channels, step.norm, step.bias);
    if (channel >= channels) return;
    for (int pixel = sweep_first_pixel(); pixel < step.y.shape.pixels(); pixel += sweep_stride()) {
        Eight sum = affines(weigh_window(step.x, ties, raster.position(pixel), weights));
        activate_eight(step.activation, sum);
        if (step.residual) sum += load_eight(step.residual, pixel, channel);
        store_eight(step.y, pixel, channel, sum, overflow);
    }
}

// Blocks are at most 64 channels wide, which bounds their weights.
template <class Ties>
void launch_depthwise(Queue& queue, const step::Convolve& step, const Ties& ties) {
    const Sweep sweep{.channels = step.y.shape.channels,
                      .pixels = step.y.shape.pixels(),
                      .pixels_per_thread = 1,
                      .blocks_per_multiprocessor = 8,
                      .widest = 8};
    Launch how = sweep.on(queue.card());
    how.shared_bytes = static_cast<int>(ties.window.taps() * how.block.x * sizeof(Eight));
    launch(depthwise<Ties>, queue, how, step, ties, Raster(step.y.shape), queue.overflow_flag(step.y.type));
}

}  // namespace

void convolve_depthwise(Queue& queue, const step::Convolve& step) {
    launch_depthwise(queue, step, InputsOf{step.window, step.x.shape});
}

void convolve_depthwise(Queue& queue, const step::ConvolveBackData& step) {
    launch_depthwise(queue, {.x = step.dy, .kernel = step.kernel, .y = step.dx, .residual = step.addend},
                     OutputsOf{step.window, step.dy.shape});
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
            const int from = InputsOf{step.window, step.x.shape}(raster.position(pixel), tap_y, tap_x);
            if (from >= 0) add_products(sum, load_eight(step.dy, pixel, channel), load_eight(step.x, from, channel));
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
        const int from = InputsOf{window, x.shape}(raster.position(static_cast<int>(i / length)), tap_y, tap_x);
        matrix[i] = from >= 0 ? x.at<float>(from)[group * group_channels.value() + channel] : 0;
    });
}

void scatter_windows(Queue& queue, const float* matrix, const Window& window, int groups, const Shape& output,
                     const View& dx) {
    const Raster raster(dx.shape);
    const OutputsOf outputs{window, output};
    const int channels = dx.shape.channels, group_channels = channels / groups, taps = window.taps();
    for_each_index(queue, dx.shape.count(), [=] __device__(int64_t i) {
        const int pixel = static_cast<int>(i / channels), channel = static_cast<int>(i % channels);
        const float* column = matrix + channel / group_channels * taps * group_channels + channel % group_channels;
        float sum = 0;
        each_tap(outputs, raster.position(pixel),
                 [&](int from, int tap) { sum += column[int64_t{from} * taps * channels + tap * group_channels]; });
        dx.at<float>(pixel)[channel] = sum;
    });
}

}  // namespace dusknet::cuda
