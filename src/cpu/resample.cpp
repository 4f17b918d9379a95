// Upsampling, pooling and remapping. A task owns whole rows of the result.
#include <algorithm>
#include <limits>

#include "cpu/channelwise.h"
#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

// Calls work(image, y) for each row.
template <class Function>
Operation row_operation(Team& team, const Shape& shape, Function work) {
    return {[&team, shape, work] {
        team.run(shape.batch * shape.height, [&](int row, Worker&) { work(row / shape.height, row % shape.height); });
    }};
}

template <class T = float>
T* pixel_of(const View& map, int image, int y, int x) {
    return map.at<T>((int64_t{image} * map.shape.height + y) * map.shape.width + x);
}

// The pixels first, first + stride, ... of a row.
Block every(int stride, const View& map, int image, int y, int first) {
    return {pixel_of(map, image, y, first), int64_t{map.pitch} * stride};
}

void pool_pixel(const step::MaxPool& step, int image, int y, int x) {
    const Shape& in = step.x.shape;
    const int channels = in.channels, size = step.window.size;
    float* best = pixel_of(step.y, image, y, x);
    uint16_t* winners = step.winners ? pixel_of<uint16_t>(step.winners, image, y, x) : nullptr;
    std::fill_n(best, channels, std::numeric_limits<float>::lowest());
    if (winners != nullptr) std::fill_n(winners, channels, std::numeric_limits<uint16_t>::max());
    for (int tap_y = 0; tap_y < size; ++tap_y)
        for (int tap_x = 0; tap_x < size; ++tap_x) {
            const int from_y = step.window.input_y(y, tap_y), from_x = step.window.input_x(x, tap_x);
            if (from_y < 0 || from_y >= in.height || from_x < 0 || from_x >= in.width) continue;
            const float* values = pixel_of(step.x, image, from_y, from_x);
            if (winners != nullptr) {
                const uint16_t tap = tap_y * size + tap_x;
#pragma omp simd
                for (int c = 0; c < channels; ++c) {
                    const uint16_t winner = winners[c];
                    winners[c] = values[c] > best[c] ? tap : winner;
                }
            }
#pragma omp simd
            for (int c = 0; c < channels; ++c) {
                const float value = values[c], held = best[c];
                best[c] = value > held ? value : held;
            }
        }
}

// Calls visit(y, x) for the window's taps that lie inside the input.
template <class Visit>
void each_tap(const Window& window, const Shape& in, int y, int x, Visit visit) {
    const int top = window.input_y(y, 0), left = window.input_x(x, 0);
    for (int row = std::max(top, 0); row < std::min(top + window.size, in.height); ++row)
        for (int column = std::max(left, 0); column < std::min(left + window.size, in.width); ++column)
            visit(row, column);
}

void add_share(const float* from, float share, float* to, int channels) {
#pragma omp simd
    for (int c = 0; c < channels; ++c) to[c] += share * from[c];
}

// [reorg] scatters neighbouring channels, but those that are stride^2 apart in a block of the input's depth stay so.
void reorg_row(const step::Remap& step, int image, int y) {
    const Shape& out = step.y.shape;
    const Remapping& rule = step.rule;
    const int block = rule.from.channels, gap = rule.stride * rule.stride;
    for (int pixel = y * out.width; pixel < (y + 1) * out.width; ++pixel)
        for (int first = 0; first < out.channels; first += block)
            for (int c = first; c < first + gap; ++c) {
                const Spot spot = step.inverse ? rule.target({pixel, c}) : rule.source({pixel, c});
                const float* from = step.x.at<float>(int64_t{image} * step.x.shape.area() + spot.pixel) + spot.channel;
                float* to = step.y.at<float>(int64_t{image} * out.area() + pixel) + c;
                for (int i = 0; i < block; i += gap) to[i] = from[i];
            }
}

void remap_row(const step::Remap& step, int image, int y) {
    const Shape& out = step.y.shape;
    const Remapping rule =
        step.controls ? step.rule.drawn(step.controls.at<Controls>()->seed, step.salt, image) : step.rule;
    const int run = rule.run();
    for (int pixel = y * out.width; pixel < (y + 1) * out.width; ++pixel)
        for (int c = 0; c < out.channels; c += run) {
            const Spot from = step.inverse ? rule.target({pixel, c}) : rule.source({pixel, c});
            float* to = step.y.at<float>(int64_t{image} * out.area() + pixel) + c;
            if (from.pixel < 0)
                std::fill_n(to, std::min(run, out.channels - c), 0);
            else
                std::copy_n(step.x.at<float>(int64_t{image} * step.x.shape.area() + from.pixel) + from.channel, run,
                            to);
        }
}

void unpool_row(const step::MaxPoolBack& step, int image, int row) {
    const Shape &in = step.dx.shape, &out = step.dy.shape;
    const Window& window = step.window;
    const int channels = in.channels;
    for (int x = 0; x < in.width; ++x) std::fill_n(pixel_of(step.dx, image, row, x), channels, 0);
    for (int tap_y = 0; tap_y < window.size; ++tap_y) {
        const int reach = row - window.input_y(0, tap_y), y = reach / window.stride_y;
        if (reach < 0 || reach % window.stride_y != 0 || y >= out.height) continue;
        for (int x = 0; x < out.width; ++x)
            for (int tap_x = 0; tap_x < window.size; ++tap_x) {
                const int column = window.input_x(x, tap_x);
                if (column < 0 || column >= in.width) continue;
                const uint16_t tap = tap_y * window.size + tap_x;
                const uint16_t* winners = pixel_of<uint16_t>(step.winners, image, y, x);
                const float* dy = pixel_of(step.dy, image, y, x);
                float* dx = pixel_of(step.dx, image, row, column);
#pragma omp simd
                for (int c = 0; c < channels; ++c) {
                    const float gradient = dy[c];
                    dx[c] += winners[c] == tap ? gradient : 0;
                }
            }
    }
}

}  // namespace

Operation prepare(const step::Remap& step, Team& team) {
    const Remapping& rule = step.rule;
    const auto row = rule.move == Move::blocks && rule.stride > 1 && rule.deep == rule.from ? reorg_row : remap_row;
    return row_operation(team, step.y.shape, [step, row](int image, int y) { row(step, image, y); });
}

Operation prepare(const step::LocalAverage& step, Team& team) {
    return row_operation(team, step.y.shape, [step](int image, int y) {
        const Shape& in = step.x.shape;
        for (int x = 0; x < step.y.shape.width; ++x) {
            float* mean = pixel_of(step.y, image, y, x);
            const float share = 1.0F / step.window.taps_inside(x, y, in.width, in.height);
            std::fill_n(mean, in.channels, 0);
            each_tap(step.window, in, y, x, [&](int row, int column) {
                add_share(pixel_of(step.x, image, row, column), share, mean, in.channels);
            });
        }
    });
}

Operation prepare(const step::LocalAverageBack& step, Team& team) {
    return row_operation(team, step.dx.shape, [step](int image, int row) {
        const Shape& in = step.dx.shape;
        const Window& window = step.window;
        for (int x = 0; x < in.width; ++x) std::fill_n(pixel_of(step.dx, image, row, x), in.channels, 0);
        for (int y = 0; y < step.dy.shape.height; ++y) {
            if (row < window.input_y(y, 0) || row >= window.input_y(y, window.size)) continue;
            for (int x = 0; x < step.dy.shape.width; ++x) {
                const float share = 1.0F / window.taps_inside(x, y, in.width, in.height);
                for (int column = std::max(window.input_x(x, 0), 0);
                     column < std::min(window.input_x(x, window.size), in.width); ++column)
                    add_share(pixel_of(step.dy, image, y, x), share, pixel_of(step.dx, image, row, column),
                              in.channels);
            }
        }
    });
}

Operation prepare(const step::Upsample& step, Team& team) {
    const Shape& in = step.x.shape;
    const std::vector<float> scale(in.channels, step.scale);
    return row_operation(team, step.y.shape, [=](int image, int y) {
        for (int x = 0; x < step.stride; ++x)
            transform(
                {every(1, step.x, image, y / step.stride, 0), every(step.stride, step.y, image, y, x), {scale.data()}},
                in.width, in.channels);
    });
}

Operation prepare(const step::UpsampleBack& step, Team& team) {
    const Shape& in = step.dx.shape;
    const std::vector<float> scale(in.channels, step.scale);
    return row_operation(team, in, [=](int image, int y) {
        const Block dx = every(1, step.dx, image, y, 0);
        for (int i = 0; i < step.stride * step.stride; ++i) {
            const Block dy = every(step.stride, step.dy, image, y * step.stride + i / step.stride, i % step.stride);
            transform({dy, dx, {scale.data()}, i > 0 ? dx : Block()}, in.width, in.channels);
        }
    });
}

Operation prepare(const step::MaxPool& step, Team& team) {
    return row_operation(team, step.y.shape, [step](int image, int y) {
        for (int x = 0; x < step.y.shape.width; ++x) pool_pixel(step, image, y, x);
    });
}

Operation prepare(const step::MaxPoolBack& step, Team& team) {
    return row_operation(team, step.dx.shape, [step](int image, int y) { unpool_row(step, image, y); });
}

}  // namespace dusknet::cpu
