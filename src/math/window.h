#pragma once
#include "core/host_device.h"

namespace dusknet {

// Where a convolution or pooling window lies. Taps outside the input count as zero in a convolution and are skipped
// in pooling. The output's size comes from its tensor, so windows may hang over the far edges by any amount.
struct Window {
    int size = 1, stride_x = 1, stride_y = 1;
    int padding = 0;  // pixels before the first row and column
    int dilation = 1;

    DUSK_HD int taps() const { return size * size; }
    DUSK_HD int input_x(int output_x, int tap_x) const { return output_x * stride_x - padding + tap_x * dilation; }
    DUSK_HD int input_y(int output_y, int tap_y) const { return output_y * stride_y - padding + tap_y * dilation; }
    // How many taps of an output pixel's window lie inside the input. Pooling has no dilation.
    DUSK_HD int taps_inside(int output_x, int output_y, int width, int height) const {
        const auto along = [&](int first, int side) {
            return (first + size < side ? first + size : side) - (first > 0 ? first : 0);
        };
        return along(input_x(output_x, 0), width) * along(input_y(output_y, 0), height);
    }
    DUSK_HD bool is_pointwise() const { return size == 1 && stride_x == 1 && stride_y == 1 && padding == 0; }
};

}  // namespace dusknet
