// The gate of [acw]: two small matrix products an image, in f32. They are bound by latency, so each sum is spread wide.
#include "cuda/steps/steps.h"
#include "cuda/steps/sums.cuh"

namespace dusknet::cuda {

// Lanes threads add up term(image, output, i) over i, and one of them calls finish(image, output, sum).
template <int Lanes, class Term, class Finish>
__global__ void __launch_bounds__(256)
    dot_products(int outputs, int length, const __grid_constant__ Term term, const __grid_constant__ Finish finish) {
    follow_previous_kernel();
    const int output = static_cast<int>(thread_index() / Lanes), lane = threadIdx.x % Lanes;
    if (output >= outputs) return;
    float sum = 0;
#pragma unroll 8
    for (int i = lane; i < length; i += Lanes) sum += term(blockIdx.y, output, i);
    sum = sum_of_lanes<Lanes>(sum);
    if (lane == 0) finish(blockIdx.y, output, sum);
}

template <int Lanes, class Term, class Finish>
static void multiply_vectors(Queue& queue, const View& from, const View& to, const Term& term, const Finish& finish) {
    const dim3 grid(divide_up(to.shape.channels * Lanes, 256), to.shape.batch);
    launch(dot_products<Lanes, Term, Finish>, queue, overlapping(grid, 256), to.shape.channels, from.shape.channels,
           term, finish);
}

void enqueue(Queue& queue, const step::Gate& step) {
    const int channels = step.means.shape.channels, width = step.hidden.shape.channels;
    multiply_vectors<256>(
        queue, step.means, step.hidden,
        [=] __device__(int image, int h, int c) {
            return step.weights.squeeze.at<float>()[h * channels + c] * step.means.at<float>(image)[c];
        },
        [=] __device__(int image, int h, float sum) {
            const float z = sum + step.weights.squeeze_bias.at<float>()[h];
            step.hidden.at<float>(image)[h] = activate({Curve::rectifier, 0}, z);
        });
    multiply_vectors<32>(
        queue, step.hidden, step.gate,
        [=] __device__(int image, int c, int h) {
            return step.weights.excite.at<float>()[c * width + h] * step.hidden.at<float>(image)[h];
        },
        [=] __device__(int image, int c, float sum) {
            step.gate.at<float>(image)[c] = logistic(sum + step.weights.excite_bias.at<float>()[c]);
        });
}

// The gradient before the logistic.
static DUSK_DEVICE float dlogit(const step::GateBack& step, int image, int c) {
    const float gate = step.gate.at<float>(image)[c];
    return step.dgate.at<float>(image)[c] * gate * (1 - gate);
}

void enqueue(Queue& queue, const step::GateBack& step) {
    const int channels = step.means.shape.channels, width = step.hidden.shape.channels;
    multiply_vectors<256>(
        queue, step.dgate, step.dhidden,
        [=] __device__(int image, int h, int c) {
            return step.weights.excite.at<float>()[c * width + h] * dlogit(step, image, c);
        },
        [=] __device__(int image, int h, float sum) {
            step.dhidden.at<float>(image)[h] = step.hidden.at<float>(image)[h] > 0 ? sum : 0;
        });
    multiply_vectors<32>(
        queue, step.dhidden, step.dmeans,
        [=] __device__(int image, int c, int h) {
            return step.weights.squeeze.at<float>()[h * channels + c] * step.dhidden.at<float>(image)[h];
        },
        [=] __device__(int image, int c, float sum) { step.dmeans.at<float>(image)[c] = sum; });
    if (!step.dweights.squeeze) return;
    // One thread for value i of both matrices. Those that start a row also see to its bias.
    for_each_index(queue, int64_t{channels} * width, [=] __device__(int i) {
        float squeeze = 0, squeeze_bias = 0, excite = 0, excite_bias = 0;
        for (int image = 0; image < step.means.shape.batch; ++image) {
            const float dhidden = step.dhidden.at<float>(image)[i / channels], dz = dlogit(step, image, i / width);
            squeeze += dhidden * step.means.at<float>(image)[i % channels], squeeze_bias += dhidden;
            excite += dz * step.hidden.at<float>(image)[i % width], excite_bias += dz;
        }
        step.dweights.squeeze.at<float>()[i] += squeeze;
        step.dweights.excite.at<float>()[i] += excite;
        if (i % channels == 0) step.dweights.squeeze_bias.at<float>()[i / channels] += squeeze_bias;
        if (i % width == 0) step.dweights.excite_bias.at<float>()[i / width] += excite_bias;
    });
}

}  // namespace dusknet::cuda
