#include "math/unit_length.h"

#include "cpu/operation.h"

namespace dusknet::cpu {

Operation prepare(const step::UnitLength& step, Team& team) {
    const Shape shape = step.x.shape;
    return {[=, &team] {
        team.run(shape.batch * shape.height, [&](int row, Worker&) {
            for (int pixel = row * shape.width; pixel < (row + 1) * shape.width; ++pixel) {
                const float *x = step.x.at<float>(pixel), *from = step.dy ? step.dy.at<float>(pixel) : x;
                float squares = 0, product = 0;
#pragma omp simd reduction(+ : squares, product)
                for (int c = 0; c < shape.channels; ++c) squares += x[c] * x[c], product += x[c] * from[c];
                const UnitFactors factors = unit_factors(squares, step.dy ? product : 0);
                float* y = step.y.at<float>(pixel);
#pragma omp simd
                for (int c = 0; c < shape.channels; ++c) y[c] = factors.gain * from[c] + factors.slope * x[c];
            }
        });
    }};
}

}  // namespace dusknet::cpu
