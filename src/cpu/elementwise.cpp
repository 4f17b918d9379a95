// Steps in which a result depends on its own pixel and channel alone.
#include "cpu/norm_gains.h"
#include "cpu/operation.h"
#include "math/dropout.h"

namespace dusknet::cpu {
namespace {

// Calls work(region, image) for each chunk.
template <class Function>
void over_chunks(Team& team, const Shape& shape, const Function& work) {
    const Chunks chunks(shape);
    team.run(chunks.count(), [&](int chunk, Worker&) { work(chunks[chunk], chunks.image(chunk)); });
}

template <class Function>
Operation chunk_operation(Team& team, const Shape& shape, const Function& work) {
    return {[&team, shape, work] { over_chunks(team, shape, work); }};
}

}  // namespace

Operation prepare(const step::Normalize& step, Team& team) {
    return {[step, &team, gains = NormGains(step.norm, step.x.shape.channels)]() mutable {
        gains.refresh();
        over_chunks(team, step.x.shape, [&](const Region& at, int) {
            transform({{step.x, at}, {step.y, at}, gains.from(0), {}, step.activation, {step.residual, at}}, at.pixels,
                      at.channels);
        });
    }};
}

Operation prepare(const step::NormalizeBack& step, Team& team) {
    const int channels = step.x.shape.channels;
    return {[step, &team, channels, gains = NormGains(step.norm, channels), slope = std::vector<float>(channels),
             offset = std::vector<float>(channels)]() mutable {
        gains.refresh();
        const float count = step.x.shape.pixels();
        for (int c = 0; step.sum_dz && c < channels; ++c) {
            const auto value = [c](const View& view) { return view.at<float>()[c]; };
            const auto gradient =
                norm_gradient(value(step.norm.mean), value(step.norm.variance), value(step.norm.scale),
                              value(step.sum_dz) / count, value(step.sum_dz_normal) / count);
            slope[c] = gradient.slope;
            offset[c] = gradient.offset;
        }
        over_chunks(team, step.x.shape, [&](const Region& at, int) {
            transform_back({{step.x, at},
                            {step.dy, at},
                            {step.dx, at},
                            gains.from(0),
                            step.activation,
                            slope.data(),
                            offset.data()},
                           at.pixels, at.channels);
        });
    }};
}

Operation prepare(const step::Sum& step, Team& team) {
    return chunk_operation(team, step.y.shape, [step](const Region& at, int) {
        transform({{step.a, at}, {step.y, at}, {}, {step.b, at}, step.activation}, at.pixels, at.channels);
    });
}

Operation prepare(const step::ActivateBack& step, Team& team) {
    return chunk_operation(team, step.dx.shape, [step](const Region& at, int) {
        transform_back({{step.x, at}, {step.dy, at}, {step.dx, at}, {}, step.activation}, at.pixels, at.channels);
    });
}

Operation prepare(const step::Copy& step, Team& team) {
    return chunk_operation(team, step.y.shape, [step](const Region& at, int) {
        transform({{step.x, at}, {step.y, at}}, at.pixels, at.channels);
    });
}

Operation prepare(const step::Scale& step, Team& team) {
    return chunk_operation(team, step.y.shape, [step](const Region& at, int image) {
        transform({{step.x, at}, {step.y, at}, {step.gate.at<float>(image)}}, at.pixels, at.channels);
    });
}

Operation prepare(const step::AverageBack& step, Team& team) {
    const std::vector<float> share(step.dx.shape.channels, 1.0F / step.dx.shape.area());
    return chunk_operation(team, step.dx.shape, [step, share](const Region& at, int image) {
        const Block repeated(step.dy.at<float>(image), 0);
        transform({repeated, {step.dx, at}, {share.data()}}, at.pixels, at.channels);
    });
}

Operation prepare(const step::Dropout& step, Team& team) {
    return chunk_operation(team, step.y.shape, [step](const Region& at, int) {
        const float seed = step.controls.at<Controls>()->seed;
        for (int64_t pixel = at.first_pixel; pixel < at.first_pixel + at.pixels; ++pixel)
            for (int c = 0; c < at.channels; ++c)
                step.y.at<float>(pixel)[c] = step.x.at<float>(pixel)[c] *
                                             dropout_factor(step.probability, seed, step.salt, pixel * at.channels + c);
    });
}

}  // namespace dusknet::cpu
