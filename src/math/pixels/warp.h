#pragma once
#include <cmath>

#include "core/host_device.h"

namespace dusknet::pixels {

// Unlike fminf and fmaxf, these vectorise on every CPU. A NaN in the first argument gives the second.
template <class T>
DUSK_HD T least(T value, T limit) {
    return value < limit ? value : limit;
}

template <class T>
DUSK_HD T most(T value, T limit) {
    return value > limit ? value : limit;
}

template <class T>
DUSK_HD T clamped(T value, T low, T high) {
    return least(most(value, low), high);
}

struct Rect {
    int x = 0, y = 0, width = 0, height = 0;

    DUSK_HD bool holds(int column, int row) const {
        return (unsigned(column - x) < unsigned(width)) & (unsigned(row - y) < unsigned(height));
    }
};

struct Point {
    float x = 0, y = 0;
};

// An affine map of the plane.
struct Warp {
    float xx = 1, xy = 0, x0 = 0;
    float yx = 0, yy = 1, y0 = 0;

    // Spelt with fmaf so that both devices round alike, and so choose the same nearest pixel.
    DUSK_HD Point operator()(float x, float y) const {
        return {fmaf(xx, x, fmaf(xy, y, x0)), fmaf(yx, x, fmaf(yy, y, y0))};
    }
    DUSK_HD float determinant() const { return xx * yy - xy * yx; }

    DUSK_HD static Warp scale(float x, float y) { return {x, 0, 0, 0, y, 0}; }
    DUSK_HD static Warp shift(float x, float y) { return {1, 0, x, 0, 1, y}; }
    DUSK_HD static Warp turn(float radians) {
        return {cosf(radians), -sinf(radians), 0, sinf(radians), cosf(radians), 0};
    }
    // Between the pixels of two images of one view, the second x and y times as large.
    DUSK_HD static Warp resolution(float x, float y) { return {x, 0, (x - 1) / 2, 0, y, (y - 1) / 2}; }

    DUSK_HD Warp then(const Warp& next) const {
        const Point origin = next(x0, y0);
        return {next.xx * xx + next.xy * yx, next.xx * xy + next.xy * yy, origin.x,
                next.yx * xx + next.yy * yx, next.yx * xy + next.yy * yy, origin.y};
    }
    DUSK_HD Warp inverse() const {
        const float d = determinant();
        return shift(-x0, -y0).then({yy / d, -xy / d, 0, -yx / d, xx / d, 0});
    }
};

}  // namespace dusknet::pixels
