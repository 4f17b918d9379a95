#include <algorithm>
#include <numeric>

#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

std::vector<step::Segment> cut_into_tasks(const std::vector<step::Segment>& segments) {
    constexpr int size = 8192;
    std::vector<step::Segment> pieces;
    for (const step::Segment& segment : segments)
        for (int first = 0; first < segment.count; first += size)
            pieces.push_back(
                {segment.offset + first, std::min(size, segment.count - first), segment.rate, segment.decays});
    return pieces;
}

double sum_of_squares(const float* values, int count) {
    constexpr int chains = 8;
    double sums[chains] = {};
    int i = 0;
    for (; i + chains <= count; i += chains)
        for (int j = 0; j < chains; ++j) sums[j] += double{values[i + j]} * values[i + j];
    for (; i < count; ++i) sums[0] += double{values[i]} * values[i];
    return std::accumulate(sums, sums + chains, 0.0);
}

void improve(const step::Update& step, const step::Segment& piece, float norm) {
    const Controls controls = *step.controls.at<Controls>();
    const Optimiser optimiser = step.optimiser;
    const float factor = gradient_factor(optimiser, controls, norm);
    const float rate = controls.rate * piece.rate, decay = piece.decays ? optimiser.decay : 0;
    const int first = piece.offset, end = first + piece.count;
    const float* gradients = step.gradients.at<float>();
    float *weights = step.parameters.at<float>(), *velocity = step.velocity.at<float>();
    float *energy = step.energy.at<float>(), *average = step.average.at<float>();
    if (piece.rate != 0 && optimiser.method == Method::sgd) {
#pragma omp simd
        for (int i = first; i < end; ++i)
            sgd_step(optimiser, rate, decay, gradients[i] * factor, weights[i], velocity[i]);
    } else if (piece.rate != 0) {
#pragma omp simd
        for (int i = first; i < end; ++i)
            adamw_step(optimiser, controls, rate, decay, gradients[i] * factor, weights[i], velocity[i], energy[i]);
    }
    if (!step.average) return;
#pragma omp simd
    for (int i = first; i < end; ++i) average_step(controls, weights[i], average[i]);
}

}  // namespace

Operation prepare(const step::Update& step, Team& team) {
    const std::vector<step::Segment> pieces = cut_into_tasks(step.segments);
    return {[step, &team, pieces, squares = std::vector<double>(pieces.size())]() mutable {
        const int count = static_cast<int>(pieces.size());
        float* gradients = step.gradients.at<float>();
        team.run(count,
                 [&](int i, Worker&) { squares[i] = sum_of_squares(gradients + pieces[i].offset, pieces[i].count); });
        const float norm = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0)) *
                           step.controls.at<Controls>()->gradient_scale;
        *step.norm.at<float>() = norm;
        team.run(count, [&](int i, Worker&) {
            if (std::isfinite(norm)) improve(step, pieces[i], norm);
            std::fill_n(gradients + pieces[i].offset, pieces[i].count, 0);
        });
    }};
}

}  // namespace dusknet::cpu
