// The steps that sum over pixels: batch norm's statistics and their gradients, pooled means, and the YOLO loss.
#include "cuda/steps/steps.h"
#include "cuda/steps/sums.cuh"

namespace dusknet::cuda {

// The sums of a, or of a * b if there is a b, over the batch or over each image.
static Partials plain_sums(Queue& queue, const View& a, const View& b, int sections) {
    const SummingSweep sweep(queue, a.shape.channels, a.shape.pixels() / sections, sections);
    const Partials partials = sweep.partials;
    run_blocks(queue, sweep.launch, [=] __device__() {
        Eight sums{};
        sweep_pixels(a, b, [&](int /*pixel*/, const Eight& first, const Eight& second) {
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i) sums[i] += b ? first[i] * second[i] : first[i];
        });
        leave_partial_sums(partials, sums, {});
    });
    return sweep.partials;
}

void finish_scaled(Queue& queue, const Partials& partials, const View& y, float factor) {
    int* overflow = queue.overflow_flag(y.type);
    finish_sums(queue, partials, [=] __device__(int section, int channel, double sum, double /*unused*/) {
        store(y, section, channel, static_cast<float>(sum * factor));
        if (overflow != nullptr && !isfinite(load(y, section, channel))) *overflow = 1;
    });
}

void enqueue(Queue& queue, const step::Average& step) {
    finish_scaled(queue, plain_sums(queue, step.x, {}, step.x.shape.batch), step.y, 1.0F / step.x.shape.area());
}

void enqueue(Queue& queue, const step::ScaleBackGate& step) {
    finish_scaled(queue, plain_sums(queue, step.x, step.dy, step.x.shape.batch), step.dgate, 1);
}

void enqueue(Queue& queue, const step::BiasBack& step) {
    float* dbias = step.dbias.at<float>();
    finish_sums(queue, plain_sums(queue, step.dy, {}, 1),
                [=] __device__(int /*section*/, int channel, double sum, double /*unused*/) {
                    dbias[channel] += static_cast<float>(sum);
                });
}

void finish_moments(Queue& queue, const Partials& partials, const step::Moments& step, Centring centring) {
    const int64_t count = step.x.shape.pixels();
    const double share = 1.0 / static_cast<double>(count);
    finish_sums(queue, partials, [=] __device__(int /*section*/, int c, double sum, double squares) {
        const double offset = sum * share, spread = squares * share - offset * offset;
        const auto mean = static_cast<float>(offset + (centring == Centring::first_pixel ? load(step.x, 0, c) : 0));
        const float variance = spread < 0 ? 0 : static_cast<float>(spread);
        step.mean.at<float>()[c] = mean;
        step.variance.at<float>()[c] = variance;
        if (step.running_mean)
            track_statistics(step.running_mean.at<float>()[c], step.running_variance.at<float>()[c], mean, variance,
                             count, step.controls.at<Controls>()->statistics_weight);
    });
}

void enqueue(Queue& queue, const step::Moments& step) {
    const View x = step.x;
    const SummingSweep sweep(queue, x.shape.channels, x.shape.pixels());
    const Partials partials = sweep.partials;
    run_blocks(queue, sweep.launch, [=] __device__() {
        const Eight centre = sweep_channel() < x.shape.channels ? load_eight(x, 0, sweep_channel()) : Eight{};
        Eight sums{}, squares{};
        sweep_pixels(x, {}, [&](int /*pixel*/, const Eight& values, const Eight& /*none*/) {
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i) {
                const float offset = values[i] - centre[i];
                sums[i] += offset, squares[i] += offset * offset;
            }
        });
        leave_partial_sums(partials, sums, squares);
    });
    finish_moments(queue, sweep.partials, step, Centring::first_pixel);
}

void finish_back_sums(Queue& queue, const Partials& partials, const step::NormalizeBackSums& step, Centring centring) {
    finish_sums(queue, partials, [=] __device__(int /*section*/, int c, double sum, double products) {
        if (centring == Centring::none) products -= sum * step.norm.mean.at<float>()[c];
        const auto sum_dz = static_cast<float>(sum);
        const float sum_dz_normal = static_cast<float>(products) * inverse_deviation(step.norm.variance.at<float>()[c]);
        step.sum_dz.at<float>()[c] = sum_dz;
        step.sum_dz_normal.at<float>()[c] = sum_dz_normal;
        if (step.dshift) step.dshift.at<float>()[c] += sum_dz;
        if (step.dscale) step.dscale.at<float>()[c] += sum_dz_normal;
    });
}

void enqueue(Queue& queue, const step::NormalizeBackSums& step) {
    const SummingSweep sweep(queue, step.x.shape.channels, step.x.shape.pixels());
    const Partials partials = sweep.partials;
    run_blocks(queue, sweep.launch, [=] __device__() {
        Eight constants[3], sums{}, products{};
        share_constants(step.x.shape.channels, constants, [&](int c, float* out) {
            const Affine<float> affine = channel_affine(step.norm, {}, c);
            out[0] = affine.gain, out[1] = affine.offset, out[2] = step.norm.mean.at<float>()[c];
        });
        sweep_pixels(step.x, step.dy, [&](int /*pixel*/, const Eight& x, Eight dz) {
            activate_back(step.activation, Affines{constants[0], constants[1]}(x), dz);
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i) sums[i] += dz[i], products[i] += dz[i] * (x[i] - constants[2][i]);
        });
        leave_partial_sums(partials, sums, products);
    });
    finish_back_sums(queue, sweep.partials, step, Centring::mean);
}

constexpr int yolo_threads = 64;  // few predictions, each with a long path

// The second bound frees the compiler to use the registers that the path needs.
static __global__ void __launch_bounds__(yolo_threads, 1)
    yolo_loss(const __grid_constant__ step::YoloLoss step, int count, Raster raster, Partials partials) {
    follow_previous_kernel();
    float loss = 0;
    if (const auto index = static_cast<int>(thread_index()); index < count) {
        const int pixel = index / step.head.slot_count, slot = index % step.head.slot_count;
        const int first = slot * step.head.values_per_slot();
        const Position at = raster.position(pixel);
        loss = prediction_gradient(
            step.head, {at.x, at.y, step.logits.shape.width, step.logits.shape.height, slot},
            [&](int i) { return load(step.logits, pixel, first + i); },
            {step.truths.at<float>(at.image), step.truths.shape.channels / Truths::values},
            [&](int i, float gradient) { store(step.dlogits, pixel, first + i, gradient); },
            step.class_weights.at<float>());
    }
    loss = sum_of_lanes<yolo_threads>(loss);
    if (threadIdx.x == 0) partials.at(blockIdx.x, 0) = {loss, 0};
}

void enqueue(Queue& queue, const step::YoloLoss& step) {
    const int count = step.logits.shape.pixels() * step.head.slot_count, blocks = divide_up(count, yolo_threads);
    const Partials partials(queue, 1, blocks, 1);
    launch(yolo_loss, queue, overlapping(blocks, yolo_threads), step, count, Raster(step.logits.shape), partials);
    finish_scaled(queue, partials, step.loss, 1);
}

}  // namespace dusknet::cuda
