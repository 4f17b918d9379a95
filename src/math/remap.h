// The ways in which Darknet moves an image's values about. None uses a value twice, so each one's gradient is the same
// move made backwards.
#pragma once
#include "core/random.h"
#include "core/view.h"

namespace dusknet {

enum class Move : uint8_t {
    window,  // every stride-th pixel from (left, top)
    blocks,  // space to depth, between the two maps' channel-first buffers; with stride 1, a reshape
};

struct Spot {
    int pixel = -1, channel = 0;  // no pixel means a zero
};

struct Remapping {
    Move move = Move::window;
    Shape from, to;
    int stride = 1;
    Shape deep;  // the shape that space to depth believes it gives: `to` in [reorg3d], but `from` in [reorg]
    int left = 0, top = 0;
    bool mirrored = false;
    bool wanders = false, flips = false;  // in training, so that the three above are drawn for each image

    // So many channels, from any multiple of it, stay side by side.
    DUSK_HD int run() const {
        const bool keeps_pixels = deep.height == to.height && deep.width == to.width;
        return move == Move::window || keeps_pixels ? from.channels : 1;
    }

    DUSK_HD Remapping drawn(float seed, int salt, int image) const {
        Random random = Random(static_cast<uint64_t>(seed) << 32 | static_cast<uint32_t>(salt)).fork(image);
        Remapping it = *this;
        it.left = random.below(from.width - to.width + 1);
        it.top = random.below(from.height - to.height + 1);
        it.mirrored = flips && random.chance(0.5F);
        return it;
    }

    // Where a value of `to` comes from.
    DUSK_HD Spot source(Spot at) const {
        if (move == Move::window) {
            const int y = at.pixel / to.width, x = at.pixel % to.width;
            return {(top + y * stride) * from.width + left + (mirrored ? to.width - 1 - x : x) * stride, at.channel};
        }
        const int index = at.channel * to.area() + at.pixel, channels = deep.channels / (stride * stride);
        const int k = index / deep.area(), y = index / deep.width % deep.height, x = index % deep.width;
        if (k >= deep.channels) return {};
        const int offset = k / channels, row = (k % channels * deep.height + y) * stride + offset / stride;
        const int origin = (row * deep.width + x) * stride + offset % stride;
        return {origin % from.area(), origin / from.area()};
    }

    // Where a value of `from` goes.
    DUSK_HD Spot target(Spot at) const {
        if (move == Move::window) {
            const int down = at.pixel / from.width - top, across = at.pixel % from.width - left;
            const int y = down / stride, x = across / stride;
            if (down < 0 || across < 0 || down % stride != 0 || across % stride != 0) return {};
            if (y >= to.height || x >= to.width) return {};
            return {y * to.width + (mirrored ? to.width - 1 - x : x), at.channel};
        }
        const int origin = at.channel * from.area() + at.pixel, channels = deep.channels / (stride * stride);
        const int column = origin % (deep.width * stride), row = origin / (deep.width * stride);
        const int k = (row % stride * stride + column % stride) * channels + row / stride / deep.height;
        const int index = (k * deep.height + row / stride % deep.height) * deep.width + column / stride;
        return {index % to.area(), index / to.area()};
    }
};

}  // namespace dusknet
