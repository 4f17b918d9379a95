#include "cpu/winograd_transforms.h"

#include "cpu/lookahead.h"
#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dusknet::cpu::HWY_NAMESPACE {
namespace {

template <int Size>
struct Line {
    Vec values[Size];

    // Implicit constructors are not compiled for the target, and then GCC cannot inline NEON's vectors into them.
    template <class... Values>
    HWY_INLINE Line(Values... given) : values{given...} {}
    HWY_INLINE Vec operator[](int i) const { return values[i]; }
};

HWY_INLINE Vec plus(Vec x, float factor, Vec y) { return hn::MulAdd(splat(factor), y, x); }
HWY_INLINE Vec minus(Vec x, float factor, Vec y) { return hn::NegMulAdd(splat(factor), y, x); }

// The points are 0, a, -a, b, -b and infinity. With b = 1 / a they lose fewer digits than the usual 1 and 2.
// Lagrange's denominators go with the results, which leaves the least work for the weights.
constexpr double exact_a = 2.0 / 3, exact_b = 1.5, gap = exact_a * exact_a - exact_b * exact_b;
constexpr float a = exact_a, b = exact_b, a2 = exact_a * exact_a, b2 = exact_b * exact_b;
constexpr float over_a = 1 / (2 * exact_a * exact_a * gap), over_b = -1 / (2 * exact_b * exact_b * gap);

// Each transform in one dimension, for a stride of 1.
struct Dense {
    static constexpr int points = 6;

    static HWY_INLINE Line<6> inputs(const Line<6>& d) {
        const Vec even_a = minus(d[4], b2, d[2]), odd_a = minus(d[3], b2, d[1]);
        const Vec even_b = minus(d[4], a2, d[2]), odd_b = minus(d[3], a2, d[1]);
        return {minus(d[0] + d[4], a2 + b2, d[2]), plus(even_a, a, odd_a),
                minus(even_a, a, odd_a),           plus(even_b, b, odd_b),
                minus(even_b, b, odd_b),           minus(d[1] + d[5], a2 + b2, d[3])};
    }
    static HWY_INLINE Line<6> weights(const Line<3>& g) {
        const Vec even_a = plus(g[0], a2, g[2]), even_b = plus(g[0], b2, g[2]);
        return {g[0], plus(even_a, a, g[1]), minus(even_a, a, g[1]), plus(even_b, b, g[1]), minus(even_b, b, g[1]),
                g[2]};
    }
    static HWY_INLINE Line<4> results(const Line<6>& m) {
        const Vec even_a = m[1] + m[2], odd_a = m[1] - m[2], even_b = m[3] + m[4], odd_b = m[3] - m[4];
        return {plus(plus(m[0], over_a, even_a), over_b, even_b), plus(splat(over_a * a) * odd_a, over_b * b, odd_b),
                plus(splat(over_a * a2) * even_a, over_b * b2, even_b),
                plus(plus(m[5], over_a * a2 * a, odd_a), over_b * b2 * b, odd_b)};
    }
    static HWY_INLINE Line<6> results_back(const Line<4>& y) {
        const Vec even_a = splat(over_a) * plus(y[0], a2, y[2]), odd_a = plus(y[1], a2, y[3]);
        const Vec even_b = splat(over_b) * plus(y[0], b2, y[2]), odd_b = plus(y[1], b2, y[3]);
        return {y[0],
                plus(even_a, over_a * a, odd_a),
                minus(even_a, over_a * a, odd_a),
                plus(even_b, over_b * b, odd_b),
                minus(even_b, over_b * b, odd_b),
                y[3]};
    }
    static HWY_INLINE Line<3> weights_back(const Line<6>& u) {
        const Vec even_a = u[1] + u[2], even_b = u[3] + u[4];
        return {u[0] + even_a + even_b, plus(splat(a) * (u[1] - u[2]), b, u[3] - u[4]),
                plus(plus(u[5], a2, even_a), b2, even_b)};
    }
};

// For a stride of 2, the even inputs meet the kernel (0, first tap, last tap), which needs no point at 0, and the odd
// inputs meet the middle tap alone.
struct Strided {
    static constexpr int points = 9;

    static HWY_INLINE Line<9> inputs(const Line<9>& d) {
        const Line<6> v = Dense::inputs({zero(), d[0], d[2], d[4], d[6], d[8]});
        return {v[1], v[2], v[3], v[4], v[5], d[1], d[3], d[5], d[7]};
    }
    static HWY_INLINE Line<6> weights(const Line<3>& g) {
        const Line<6> u = Dense::weights({zero(), g[0], g[2]});
        return {u[1], u[2], u[3], u[4], u[5], g[1]};
    }
    static HWY_INLINE Line<4> results(const Line<9>& m) {
        const Line<4> y = Dense::results({zero(), m[0], m[1], m[2], m[3], m[4]});
        return {y[0] + m[5], y[1] + m[6], y[2] + m[7], y[3] + m[8]};
    }
    static HWY_INLINE Line<9> results_back(const Line<4>& y) {
        const Line<6> m = Dense::results_back(y);
        return {m[1], m[2], m[3], m[4], m[5], y[0], y[1], y[2], y[3]};
    }
    static HWY_INLINE Line<3> weights_back(const Line<6>& u) {
        const Line<3> g = Dense::weights_back({zero(), u[0], u[1], u[2], u[3], u[4]});
        return {g[1], u[5], g[2]};
    }
};

// Applies a transform along the rows of read(y, x) and then down the columns, and calls write(y, x, value).
template <int From, int To, Line<To> (*Transform)(const Line<From>&), class Read, class Write>
HWY_INLINE void both_ways(Read read, Write write) {
    Line<To> rows[From];
    DUSK_UNROLL for (int y = 0; y < From; ++y) {
        Line<From> row;
        DUSK_UNROLL for (int x = 0; x < From; ++x) row.values[x] = read(y, x);
        rows[y] = Transform(row);
    }
    DUSK_UNROLL for (int x = 0; x < To; ++x) {
        Line<From> column;
        DUSK_UNROLL for (int y = 0; y < From; ++y) column.values[y] = rows[y][x];
        const Line<To> result = Transform(column);
        DUSK_UNROLL for (int y = 0; y < To; ++y) write(y, x, result[y]);
    }
}

struct Square {
    float* data;
    int64_t row_pitch, pitch;
    HWY_INLINE float* at(int y, int x) const { return data + y * row_pitch + x * pitch; }
};

// The part of a map under one tile, whose corner may lie outside the image.
struct Footprint {
    int64_t pixel;
    int width, first_y, end_y, first_x, end_x;

    HWY_INLINE Footprint(const Tiling& tiling, int tile, const Shape& shape, int step, int padding, int side) {
        const int row = tile / tiling.columns, image = row / tiling.rows;
        const int top = (row - image * tiling.rows) * step - padding, left = tile % tiling.columns * step - padding;
        pixel = (int64_t{image} * shape.height + top) * shape.width + left;
        width = shape.width;
        first_y = std::max(0, -top), end_y = std::min(side, shape.height - top);
        first_x = std::max(0, -left), end_x = std::min(side, shape.width - left);
    }
    HWY_INLINE bool is_whole(int side) const { return first_y == 0 && first_x == 0 && end_y == side && end_x == side; }
    HWY_INLINE Square in(const View& map, int channel) const {
        return {map.at<float>(pixel) + channel, int64_t{width} * map.pitch, map.pitch};
    }
};

template <int From, int To, Line<To> (*Transform)(const Line<From>&)>
void to_points(const Tiling& tiling, Tiles tiles, const View& map, int step, int padding, const Spectrum& to) {
    const int channels = map.shape.channels;
    const int64_t point_pitch = to.point_pitch;
    HWY_ALIGN float border[From * From * lanes];
    for (int tile = 0; tile < tiles.count; ++tile) {
        const Footprint footprint(tiling, tiles.first + tile, map.shape, step, padding, From);
        const bool whole = footprint.is_whole(From);
        if (!whole) DUSK_UNROLL for (int i = 0; i < From * From; ++i) store(zero(), border + i * lanes);
        for (int channel = 0, slice = 0, within = 0; channel < channels; channel += lanes, within += lanes) {
            if (within == to.slice_channels) within = 0, ++slice;
            Square from = footprint.in(map, channel);
            if (!whole || channel + lanes > channels) {
                const Square padded{border, From * lanes, lanes};
                const Part part(channels - channel);
                for (int y = footprint.first_y; y < footprint.end_y; ++y)
                    for (int x = footprint.first_x; x < footprint.end_x; ++x)
                        store(part.load(from.at(y, x)), padded.at(y, x));
                from = padded;
            }
            const Square out{to.at(0, slice) + tile * to.slice_channels + within, To * point_pitch, point_pitch};
            both_ways<From, To, Transform>([&](int y, int x) DUSK_LAMBDA { return load(from.at(y, x)); },
                                           [&](int y, int x, Vec value) DUSK_LAMBDA { store(value, out.at(y, x)); });
        }
    }
}

template <class Scheme>
void from_points(const Tiling& tiling, Tiles tiles, const Spectrum& from, const TileResults& original) {
    constexpr int side = Tiling::side;
    const TileResults results = original;  // no store can alias a copy
    const int channels = results.y.shape.channels;
    const Vec slope = splat(results.slope);
    for (int tile = 0; tile < tiles.count; ++tile) {
        const Footprint footprint(tiling, tiles.first + tile, results.y.shape, side, 0, side);
        for (int channel = 0; channel < channels; channel += lanes) {
            const Part part(channels - channel);
            const Vec bias = results.bias != nullptr ? part.load(results.bias + channel) : zero();
            const Square in{from.data + tile * from.slice_channels + channel, Scheme::points * from.point_pitch,
                            from.point_pitch};
            const Square out = footprint.in(results.y, channel), residual = footprint.in(results.residual, channel);
            both_ways<Scheme::points, side, Scheme::results>([&](int y, int x)
                                                                 DUSK_LAMBDA { return load(in.at(y, x)); },
                                                             [&](int y, int x, Vec sum) DUSK_LAMBDA {
                                                                 if (y >= footprint.end_y || x >= footprint.end_x)
                                                                     return;
                                                                 Vec value = rectify(sum + bias, slope);
                                                                 if (results.residual)
                                                                     value += part.load(residual.at(y, x));
                                                                 part.store(value, out.at(y, x));
                                                             });
        }
    }
}

template <class Scheme>
void weights_to_points(const float* kernel, int inputs, const Spectrum to) {
    const int width = to.slice_channels;
    for (int input = 0; input < inputs; ++input)
        for (int channel = 0; channel < width; channel += lanes) {
            const float* taps = kernel + input * 9 * width + channel;
            const Square out{to.data + input * width + channel, 6 * to.point_pitch, to.point_pitch};
            both_ways<3, 6, Scheme::weights>([&](int y, int x) DUSK_LAMBDA { return load(taps + (y * 3 + x) * width); },
                                             [&](int y, int x, Vec value) DUSK_LAMBDA { store(value, out.at(y, x)); });
        }
}

template <class Scheme>
void weights_from_points(const Spectrum from, int inputs, float* dkernel) {
    const int64_t count = inputs * from.slice_channels;
    for (int i = 0; i < count; i += lanes) {
        const Square in{from.data + i, 6 * from.point_pitch, from.point_pitch}, out{dkernel + i, 3 * count, count};
        both_ways<6, 3, Scheme::weights_back>([&](int y, int x) DUSK_LAMBDA { return load(in.at(y, x)); },
                                              [&](int y, int x, Vec value) DUSK_LAMBDA { store(value, out.at(y, x)); });
    }
}

void transform_inputs(const Tiling& tiling, Tiles tiles, const View& x, const Spectrum& to) {
    const auto work = tiling.stride == 1 ? to_points<6, 6, Dense::inputs> : to_points<9, 9, Strided::inputs>;
    work(tiling, tiles, x, Tiling::side * tiling.stride, tiling.padding, to);
}

void transform_results(const Tiling& tiling, Tiles tiles, const Spectrum& from, const TileResults& results) {
    (tiling.stride == 1 ? from_points<Dense> : from_points<Strided>)(tiling, tiles, from, results);
}

void transform_weights(const Tiling& tiling, const float* kernel, int inputs, const Spectrum& to) {
    (tiling.stride == 1 ? weights_to_points<Dense> : weights_to_points<Strided>)(kernel, inputs, to);
}

void transform_results_back(const Tiling& tiling, Tiles tiles, const View& dy, const Spectrum& to) {
    const auto work =
        tiling.stride == 1 ? to_points<4, 6, Dense::results_back> : to_points<4, 9, Strided::results_back>;
    work(tiling, tiles, dy, Tiling::side, 0, to);
}

void transform_weights_back(const Tiling& tiling, const Spectrum& from, int inputs, float* dkernel) {
    (tiling.stride == 1 ? weights_from_points<Dense> : weights_from_points<Strided>)(from, inputs, dkernel);
}

}  // namespace
}  // namespace dusknet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dusknet::cpu {
namespace {

// Tiles within one row take a piece of each row of pixels. Otherwise they take whole rows.
void expect(Lookahead& lookahead, const Tiling& tiling, const View& map, Tiles tiles, int step, int padding, int side) {
    const Shape& shape = map.shape;
    const int last = std::min(tiles.first + tiles.count, shape.batch * tiling.rows * tiling.columns) - 1;
    if (!map || last < tiles.first) return;
    const auto row_of = [&](int tile, int offset) {
        const int row = tile / tiling.columns;
        return row / tiling.rows * shape.height +
               std::clamp(row % tiling.rows * step - padding + offset, 0, shape.height);
    };
    const int top = row_of(tiles.first, 0), bottom = row_of(last, side);
    if (tiles.first / tiling.columns != last / tiling.columns)
        return lookahead.add(map, {int64_t{top} * shape.width, (bottom - top) * shape.width, 0, shape.channels});
    const int left = std::max(0, tiles.first % tiling.columns * step - padding);
    const int right = std::min(shape.width, last % tiling.columns * step - padding + side);
    for (int row = top; row < bottom; ++row)
        lookahead.add(map, {int64_t{row} * shape.width + left, right - left, 0, shape.channels});
}

}  // namespace

void Tiling::expect_inputs(Lookahead& lookahead, const View& x, Tiles tiles) const {
    expect(lookahead, *this, x, tiles, side * stride, padding, (side - 1) * stride + 3);
}

void Tiling::expect_results(Lookahead& lookahead, const View& y, Tiles tiles) const {
    expect(lookahead, *this, y, tiles, side, 0, side);
}

HWY_EXPORT(transform_inputs);
HWY_EXPORT(transform_results);
HWY_EXPORT(transform_weights);
HWY_EXPORT(transform_results_back);
HWY_EXPORT(transform_weights_back);

void transform_inputs(const Tiling& tiling, Tiles tiles, const View& x, const Spectrum& to) {
    HWY_DYNAMIC_DISPATCH(transform_inputs)(tiling, tiles, x, to);
}
void transform_results(const Tiling& tiling, Tiles tiles, const Spectrum& from, const TileResults& results) {
    HWY_DYNAMIC_DISPATCH(transform_results)(tiling, tiles, from, results);
}
void transform_weights(const Tiling& tiling, const float* kernel, int inputs, const Spectrum& to) {
    HWY_DYNAMIC_DISPATCH(transform_weights)(tiling, kernel, inputs, to);
}
void transform_results_back(const Tiling& tiling, Tiles tiles, const View& dy, const Spectrum& to) {
    HWY_DYNAMIC_DISPATCH(transform_results_back)(tiling, tiles, dy, to);
}
void transform_weights_back(const Tiling& tiling, const Spectrum& from, int inputs, float* dkernel) {
    HWY_DYNAMIC_DISPATCH(transform_weights_back)(tiling, from, inputs, dkernel);
}

}  // namespace dusknet::cpu
#endif
