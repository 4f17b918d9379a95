// The steps that only some of Darknet's networks use: rare activations, products, remapping, average pooling, weighted
// shortcuts and a classifier's loss. All are bound by bandwidth or are tiny.
//
// Checked    Against the reference by the rows of tests/support/dialect_cases.cpp.
#include "cuda/steps/steps.h"
#include "cuda/steps/sums.cuh"
#include "cuda/steps/windows.cuh"

namespace dusknet::cuda {
namespace {

struct Column {
    const float* first;
    int pitch;

    DUSK_HD Column(const View& weights, const Mixing& mixing, int channel)
        : first(weights.at<float>() + channel % mixing.columns), pitch(mixing.columns) {}
    DUSK_HD float operator()(int input) const { return first[input * pitch]; }
};

struct RemapEight {
    step::Remap step;
    bool moves_eights;

    DUSK_DEVICE void operator()(int pixel, int channel) const {
        const int image = pixel / step.y.shape.area(), first = image * step.x.shape.area();
        const Remapping rule =
            step.controls ? step.rule.drawn(step.controls.at<Controls>()->seed, step.salt, image) : step.rule;
        const int count = moves_eights ? 1 : min(8, step.y.shape.channels - channel);
#pragma unroll 1
        for (int c = channel; c < channel + count; ++c) {
            const Spot at{pixel % step.y.shape.area(), c}, from = step.inverse ? rule.target(at) : rule.source(at);
            if (moves_eights)
                store_eight(step.y, pixel, c,
                            from.pixel < 0 ? Eight{} : load_eight(step.x, first + from.pixel, from.channel));
            else
                store(step.y, pixel, c, from.pixel < 0 ? 0 : load(step.x, first + from.pixel, from.channel));
        }
    }
};

// A warp takes one group of one image.
struct SoftmaxGroup {
    step::SoftmaxLoss step;
    Partials partials;

    DUSK_DEVICE void operator()(int64_t index) const {
        const Softmax& rule = step.rule;
        const int job = static_cast<int>(index / 32), lane = static_cast<int>(index % 32), image = job / rule.groups;
        const int start = job % rule.groups * rule.group_size(), end = start + rule.group_size();
        const int area = step.logits.shape.area();
        const auto scaled = [&](int i) {
            return load(step.logits, image * area + i % area, i / area) / rule.temperature;
        };
        const float own = log_sum_exp(scaled, start + lane, end, 32);
        float top = own;
        for (int distance = 16; distance > 0; distance /= 2) top = larger(top, __shfl_xor_sync(~0U, top, distance));
        const float partition = top + logf(sum_of_lanes<32>(expf(own - top)));
        const float loss = sum_of_lanes<32>(
            rule.gradient(scaled, partition, static_cast<int>(*step.truths.at<float>(image)), start + lane, end, 32,
                          [&](int i, float slope) { store(step.dlogits, image * area + i % area, i / area, slope); }));
        if (lane == 0) partials.at(job, 0) = {loss, 0};
    }
};

}  // namespace

void enqueue(Queue& queue, const step::Bend& step) {
    int* overflow = queue.overflow_flag(step.y.type);
    for_each_eight(queue, step.y.shape, [=] __device__(int pixel, int channel) {
        Eight values = load_eight(step.x, pixel, channel);
        const Eight gradient = step.dy ? load_eight(step.dy, pixel, channel) : Eight{};
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) {
            const Tangent<float> tangent = bend(step.curve, values[i]);
            values[i] = step.dy ? gradient[i] * tangent.slope : tangent.value;
        }
        store_eight(step.y, pixel, channel, values, overflow);
    });
}

void enqueue(Queue& queue, const step::Multiply& step) {
    int* overflow = queue.overflow_flag(step.y.type);
    for_each_eight(queue, step.y.shape, [=] __device__(int pixel, int channel) {
        Eight product = load_eight(step.a, pixel, channel);
        const Eight factors = load_eight(step.b, pixel, channel);
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) product[i] *= factors[i];
        store_eight(step.y, pixel, channel, product, overflow);
    });
}

void enqueue(Queue& queue, const step::Remap& step) {
    for_each_eight(queue, step.y.shape, RemapEight{step, step.rule.move == Move::window || step.rule.run() % 8 == 0});
}

void enqueue(Queue& queue, const step::LocalAverage& step) {
    const Raster raster(step.y.shape);
    for_each_eight(queue, step.y.shape, [=] __device__(int pixel, int channel) {
        const Position at = raster.position(pixel);
        Eight sum{};
        each_tap(InputsOf{step.window, step.x.shape}, at,
                 [&](int from, int /*tap*/) { sum += load_eight(step.x, from, channel); });
        sum *= 1.0F / step.window.taps_inside(at.x, at.y, step.x.shape.width, step.x.shape.height);
        store_eight(step.y, pixel, channel, sum);
    });
}

void enqueue(Queue& queue, const step::LocalAverageBack& step) {
    int* overflow = queue.overflow_flag(step.dx.type);
    const Raster inputs(step.dx.shape), outputs(step.dy.shape);
    const OutputsOf windows{step.window, step.dy.shape};
    for_each_eight(queue, step.dx.shape, [=] __device__(int pixel, int channel) {
        Eight sum{};
        each_tap(windows, inputs.position(pixel), [&](int from, int /*tap*/) {
            const Position at = outputs.position(from);
            Eight gradient = load_eight(step.dy, from, channel);
            gradient *= 1.0F / step.window.taps_inside(at.x, at.y, step.dx.shape.width, step.dx.shape.height);
            sum += gradient;
        });
        store_eight(step.dx, pixel, channel, sum, overflow);
    });
}

void enqueue(Queue& queue, const step::Share& step) {
    for_each_index(queue, step.y.shape.count(), [=] __device__(int64_t index) {
        const int channel = static_cast<int>(index % step.y.shape.channels);
        step.y.at<float>(index / step.y.shape.channels)[channel] =
            step.mixing.share(Column(step.weights, step.mixing, channel), step.input);
    });
}

// A warp takes a column.
void enqueue(Queue& queue, const step::ShareBack& step) {
    for_each_index(queue, 32 * step.mixing.columns, [=] __device__(int64_t index) {
        const Mixing& mixing = step.mixing;
        const int column = static_cast<int>(index / 32), lane = static_cast<int>(index % 32);
        const int channels = divide_up(step.dy.shape.channels - column, mixing.columns);
        float sum = 0;
        for (int i = lane; i < channels * step.dy.shape.batch; i += 32)
            sum += step.dy.at<float>(i / channels)[column + i % channels * mixing.columns];
        sum = sum_of_lanes<32>(sum);
        for (int other = lane; other < mixing.inputs; other += 32)
            step.dweights.at<float>()[other * mixing.columns + column] +=
                sum * mixing.slope(Column(step.weights, mixing, column), step.input, other);
    });
}

void enqueue(Queue& queue, const step::SoftmaxLoss& step) {
    const Partials partials(queue, 1, step.logits.shape.batch * step.rule.groups, 1);
    for_each_index(queue, int64_t{32} * partials.rows, SoftmaxGroup{step, partials});
    finish_scaled(queue, partials, step.loss, 1);
}

}  // namespace dusknet::cuda
