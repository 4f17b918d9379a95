// The rare activations and the product of two maps. A task owns a row.
#include <array>
#include <utility>

#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

template <class Function>
Operation pixel_operation(Team& team, const Shape& shape, Function work) {
    return {[&team, shape, work] {
        team.run(shape.batch * shape.height, [&](int row, Worker&) {
            for (int pixel = row * shape.width; pixel < (row + 1) * shape.width; ++pixel) work(pixel);
        });
    }};
}

// With the curve known, the piecewise linear ones vectorise.
template <RareCurve Known>
void bend_pixel(const float* x, const float* dy, float* y, int channels) {
    if (dy == nullptr) {
#pragma omp simd
        for (int c = 0; c < channels; ++c) y[c] = bend(Known, x[c]).value;
        return;
    }
#pragma omp simd
    for (int c = 0; c < channels; ++c) y[c] = dy[c] * bend(Known, x[c]).slope;
}

template <size_t... Curves>
constexpr auto benders(std::index_sequence<Curves...> /*all*/) {
    return std::array{bend_pixel<static_cast<RareCurve>(Curves)>...};
}

}  // namespace

Operation prepare(const step::Bend& step, Team& team) {
    const auto bender = benders(std::make_index_sequence<rare_curve_count>())[static_cast<int>(step.curve)];
    return pixel_operation(team, step.y.shape, [step, bender](int pixel) {
        bender(step.x.at<float>(pixel), step.dy.at<float>(pixel), step.y.at<float>(pixel), step.y.shape.channels);
    });
}

Operation prepare(const step::Multiply& step, Team& team) {
    return pixel_operation(team, step.y.shape, [step](int pixel) {
        const float *a = step.a.at<float>(pixel), *b = step.b.at<float>(pixel);
        float* y = step.y.at<float>(pixel);
#pragma omp simd
        for (int c = 0; c < step.y.shape.channels; ++c) y[c] = a[c] * b[c];
    });
}

}  // namespace dusknet::cpu
