// The two small fully connected layers of [acw]. Their matrices are [output][input].
#include <algorithm>

#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

// Calls work(first, end) on ranges of lines, each `length` long, that are worth a task.
template <class Function>
void over_lines(Team& team, int lines, int length, const Function& work) {
    const int size = round_up(std::max(1, 32768 / length), 16);
    team.run(divide_up(lines, size), [&](int i, Worker&) { work(i * size, std::min(lines, (i + 1) * size)); });
}

void add_multiple(float factor, const float* from, float* to, int count) {
#pragma omp simd
    for (int i = 0; i < count; ++i) to[i] += factor * from[i];
}

void connect(Team& team, const View& x, const View& matrix, const View& bias, Activation activation, const View& y) {
    const int inputs = x.shape.channels;
    over_lines(team, y.shape.channels, inputs * x.shape.batch, [&](int first, int end) {
        for (int output = first; output < end; ++output)
            for (int image = 0; image < x.shape.batch; ++image) {
                const float *weights = matrix.at<float>() + int64_t{output} * inputs, *values = x.at<float>(image);
                float sum = 0;
#pragma omp simd reduction(+ : sum)
                for (int i = 0; i < inputs; ++i) sum += weights[i] * values[i];
                y.at<float>(image)[output] = activate(activation, sum + bias.at<float>()[output]);
            }
    });
}

// dz(image, output) is the gradient before the activation.
template <class Gradient>
void connect_back(Team& team, const View& matrix, int outputs, const Gradient& dz, const View& dx) {
    const int inputs = dx.shape.channels;
    team.run(dx.shape.batch, [&](int image, Worker&) {
        std::fill_n(dx.at<float>(image), inputs, 0);
        for (int output = 0; output < outputs; ++output)
            add_multiple(dz(image, output), matrix.at<float>() + int64_t{output} * inputs, dx.at<float>(image), inputs);
    });
}

template <class Gradient>
void learn(Team& team, const View& x, int outputs, const Gradient& dz, const View& dmatrix, const View& dbias) {
    const int inputs = x.shape.channels;
    over_lines(team, outputs, inputs * x.shape.batch, [&](int first, int end) {
        for (int output = first; output < end; ++output)
            for (int image = 0; image < x.shape.batch; ++image) {
                const float gradient = dz(image, output);
                dbias.at<float>()[output] += gradient;
                add_multiple(gradient, x.at<float>(image), dmatrix.at<float>() + int64_t{output} * inputs, inputs);
            }
    });
}

}  // namespace

Operation prepare(const step::Gate& step, Team& team) {
    return {[step, &team] {
        const step::GateWeights& weights = step.weights;
        connect(team, step.means, weights.squeeze, weights.squeeze_bias, {Curve::rectifier, 0}, step.hidden);
        connect(team, step.hidden, weights.excite, weights.excite_bias, {Curve::logistic}, step.gate);
    }};
}

Operation prepare(const step::GateBack& step, Team& team) {
    return {[step, &team] {
        const int channels = step.gate.shape.channels, width = step.hidden.shape.channels;
        const auto dlogit = [&](int image, int c) {
            const float gate = step.gate.at<float>(image)[c];
            return step.dgate.at<float>(image)[c] * gate * (1 - gate);
        };
        const auto dhidden = [&](int image, int i) { return step.dhidden.at<float>(image)[i]; };

        connect_back(team, step.weights.excite, channels, dlogit, step.dhidden);
        for (int image = 0; image < step.hidden.shape.batch; ++image)
            for (int i = 0; i < width; ++i)
                if (!(step.hidden.at<float>(image)[i] > 0)) step.dhidden.at<float>(image)[i] = 0;
        if (step.dmeans) connect_back(team, step.weights.squeeze, width, dhidden, step.dmeans);
        if (!step.dweights.excite) return;
        learn(team, step.hidden, channels, dlogit, step.dweights.excite, step.dweights.excite_bias);
        learn(team, step.means, width, dhidden, step.dweights.squeeze, step.dweights.squeeze_bias);
    }};
}

}  // namespace dusknet::cpu
