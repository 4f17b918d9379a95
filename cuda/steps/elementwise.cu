// The steps that make each value from those in the same place, or in a small window. All are bound by bandwidth.
#include <cfloat>

#include "cuda/steps/steps.h"
#include "cuda/steps/sweep.cuh"
#include "cuda/steps/windows.cuh"
#include "math/dropout.h"

namespace dusknet::cuda {
namespace {

// Whole waves of the two or three blocks that fit, and few, since each first works out its constants.
Launch over(const Queue& queue, const View& map) {
    return Sweep{.channels = map.shape.channels, .pixels = map.shape.pixels(), .blocks_per_multiprocessor = 6}.on(
        queue.card());
}

bool is_whole_eights(const View& view) {
    return view.first_channel % 8 == 0 && view.pitch % 8 == 0 && view.shape.channels % 8 == 0;
}

}  // namespace

void enqueue(Queue& queue, const step::Normalize& step, const View& bias) {
    int* overflow = queue.overflow_flag(step.y.type);
    run_blocks(queue, over(queue, step.x), [=] __device__() {
        const Affines norm = share_affines(step.x.shape.channels, step.norm, bias);
        sweep_pixels(step.x, step.residual, [&](int pixel, const Eight& x, const Eight& residual) {
            Eight y = norm(x);
            activate_eight(step.activation, y);
            y += residual;
            store_eight(step.y, pixel, sweep_channel(), y, overflow);
        });
    });
}

void enqueue(Queue& queue, const step::NormalizeBack& step) {
    int* overflow = queue.overflow_flag(step.dx.type);
    const float share = 1.0F / step.x.shape.pixels();
    run_blocks(queue, over(queue, step.x), [=] __device__() {
        Eight constants[4];
        share_constants(step.x.shape.channels, constants, [&](int c, float* out) {
            const Norm& norm = step.norm;
            const Affine<float> affine = channel_affine(norm, {}, c);
            out[0] = affine.gain, out[1] = affine.offset;
            if (!step.sum_dz) return;
            const NormGradient<float> gradient =
                norm_gradient(norm.mean.at<float>()[c], norm.variance.at<float>()[c], norm.scale.at<float>()[c],
                              share * step.sum_dz.at<float>()[c], share * step.sum_dz_normal.at<float>()[c]);
            out[2] = gradient.slope, out[3] = gradient.offset;
        });
        const Affines norm{constants[0], constants[1]};
        sweep_pixels(step.x, step.dy, [&](int pixel, const Eight& x, Eight gradient) {
            activate_back(step.activation, norm(x), gradient);
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i)
                gradient[i] = NormGradient<float>{norm.gain[i], constants[2][i], constants[3][i]}(gradient[i], x[i]);
            store_eight(step.dx, pixel, sweep_channel(), gradient, overflow);
        });
    });
}

void enqueue(Queue& queue, const step::ActivateBack& step) {
    enqueue(queue, step::NormalizeBack{.x = step.x, .dy = step.dy, .dx = step.dx, .activation = step.activation});
}

void enqueue(Queue& queue, const step::Sum& step) {
    if (!step.b || step.activation.is_linear()) {
        enqueue(queue, step::Normalize{.x = step.a, .y = step.y, .activation = step.activation, .residual = step.b});
        return;
    }
    int* overflow = queue.overflow_flag(step.y.type);
    for_each_eight(queue, step.y.shape, [=] __device__(int pixel, int channel) {
        Eight sum = load_eight(step.a, pixel, channel);
        sum += load_eight(step.b, pixel, channel);
        activate_eight(step.activation, sum);
        store_eight(step.y, pixel, channel, sum, overflow);
    });
}

void enqueue(Queue& queue, const step::Copy& step) {
    const bool is_aligned = is_whole_eights(step.x) && is_whole_eights(step.y);
    for_each_eight(queue, step.y.shape, [=] __device__(int pixel, int channel) {
        if (is_aligned) {
            store_eight(step.y, pixel, channel, load_eight(step.x, pixel, channel));
            return;
        }
        for (int c = channel; c < min(channel + 8, step.y.shape.channels); ++c)
            store(step.y, pixel, c, load(step.x, pixel, c));
    });
}

void enqueue(Queue& queue, const step::Scale& step) {
    int* overflow = queue.overflow_flag(step.y.type);
    const Shape& shape = step.x.shape;
    run_blocks(queue, Sweep{shape.channels, shape.area(), shape.batch}.on(queue.card()), [=] __device__() {
        if (sweep_channel() >= step.x.shape.channels) return;
        const Eight gate = load_eight(step.gate, blockIdx.z, sweep_channel());
        sweep_pixels(step.x, {}, [&](int pixel, Eight x, const Eight& /*none*/) {
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i) x[i] *= gate[i];
            store_eight(step.y, pixel, sweep_channel(), x, overflow);
        });
    });
}

void enqueue(Queue& queue, const step::AverageBack& step) {
    const Divisor area(step.dx.shape.area());
    for_each_eight(queue, step.dx.shape, [=] __device__(int pixel, int channel) {
        Eight gradient = load_eight(step.dy, area.divide(pixel).quotient, channel);
        gradient *= 1.0F / area.value();
        store_eight(step.dx, pixel, channel, gradient);
    });
}

void enqueue(Queue& queue, const step::Dropout& step) {
    int* overflow = queue.overflow_flag(step.y.type);
    for_each_eight(queue, step.y.shape, [=] __device__(int pixel, int channel) {
        const float seed = step.controls.at<Controls>()->seed;
        const int64_t first = int64_t{pixel} * step.y.shape.channels + channel;
        Eight x = load_eight(step.x, pixel, channel);
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) x[i] *= dropout_factor(step.probability, seed, step.salt, first + i);
        store_eight(step.y, pixel, channel, x, overflow);
    });
}

void enqueue(Queue& queue, const step::Upsample& step) {
    int* overflow = queue.overflow_flag(step.y.type);
    const Raster raster(step.x.shape);
    for_each_eight(queue, step.x.shape, [=] __device__(int pixel, int channel) {
        const Position at = raster.position(pixel);
        Eight x = load_eight(step.x, pixel, channel);
        x *= step.scale;
        const int corner = pixel_at(step.y.shape, at.image, at.y * step.stride, at.x * step.stride);
        for (int down = 0; down < step.stride; ++down)
#pragma unroll 1
            for (int across = 0; across < step.stride; ++across)
                store_eight(step.y, corner + down * step.y.shape.width + across, channel, x, overflow);
    });
}

void enqueue(Queue& queue, const step::UpsampleBack& step) {
    int* overflow = queue.overflow_flag(step.dx.type);
    const Raster raster(step.dx.shape);
    for_each_eight(queue, step.dx.shape, [=] __device__(int pixel, int channel) {
        const Position at = raster.position(pixel);
        const int corner = pixel_at(step.dy.shape, at.image, at.y * step.stride, at.x * step.stride);
        Eight sum{};
        for (int down = 0; down < step.stride; ++down)
#pragma unroll 1
            for (int across = 0; across < step.stride; ++across)
                sum += load_eight(step.dy, corner + down * step.dy.shape.width + across, channel);
        sum *= step.scale;
        store_eight(step.dx, pixel, channel, sum, overflow);
    });
}

struct alignas(16) Winners {
    uint16_t taps[8];
};

void enqueue(Queue& queue, const step::MaxPool& step) {
    const Raster raster(step.y.shape);
    for_each_eight(queue, step.y.shape, [=] __device__(int pixel, int channel) {
        Eight best;
        Winners winners;
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) best[i] = -FLT_MAX, winners.taps[i] = UINT16_MAX;
        each_tap(InputsOf{step.window, step.x.shape}, raster.position(pixel), [&](int from, int tap) {
            const Eight values = load_eight(step.x, from, channel);
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i)
                if (values[i] > best[i]) best[i] = values[i], winners.taps[i] = tap;
        });
        store_eight(step.y, pixel, channel, best);
        if (step.winners) narrow_bits(step.winners, pixel, channel) = same_bits<uint4>(winners);
    });
}

void enqueue(Queue& queue, const step::MaxPoolBack& step) {
    int* overflow = queue.overflow_flag(step.dx.type);
    const Raster raster(step.dx.shape);
    const OutputsOf outputs{step.window, step.dy.shape};
    for_each_eight(queue, step.dx.shape, [=] __device__(int pixel, int channel) {
        Eight sum{};
        each_tap(outputs, raster.position(pixel), [&](int from, int tap) {
            const auto winners = same_bits<Winners>(uint4(narrow_bits(step.winners, from, channel)));
            const Eight gradient = load_eight(step.dy, from, channel);
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i) sum[i] += winners.taps[i] == tap ? gradient[i] : 0;
        });
        store_eight(step.dx, pixel, channel, sum, overflow);
    });
}

}  // namespace dusknet::cuda
