// The pixels that a window ties together, seen from either end. Both kinds give the pixel of the other map that one
// tap ties to a position, or -1.
#pragma once
#include "cuda/runtime/eight.cuh"

namespace dusknet::cuda {

struct InputsOf {
    Window window;
    Shape input;

    DUSK_DEVICE int operator()(Position output, int tap_y, int tap_x) const {
        const int y = window.input_y(output.y, tap_y), x = window.input_x(output.x, tap_x);
        return contains(input, y, x) ? pixel_at(input, output.image, y, x) : -1;
    }
};

struct OutputsOf {
    Window window;
    Shape output;
    Divisor stride_x{window.stride_x}, stride_y{window.stride_y};

    DUSK_DEVICE int operator()(Position input, int tap_y, int tap_x) const {
        const int y = along(input.y, tap_y, stride_y), x = along(input.x, tap_x, stride_x);
        return contains(output, y, x) ? pixel_at(output, input.image, y, x) : -1;
    }

    DUSK_DEVICE int along(int position, int tap, const Divisor& stride) const {
        const int start = position + window.padding - tap * window.dilation;
        const auto [quotient, remainder] = stride.divide(max(start, 0));
        return start >= 0 && remainder == 0 ? quotient : -1;
    }
};

// Calls visit(pixel, tap) for each pixel that is tied to `at`.
template <class Ties, class Visit>
DUSK_DEVICE void each_tap(const Ties& ties, Position at, Visit visit) {
#pragma unroll 1
    for (int tap_y = 0; tap_y < ties.window.size; ++tap_y)
#pragma unroll 1
        for (int tap_x = 0; tap_x < ties.window.size; ++tap_x)
            if (const int pixel = ties(at, tap_y, tap_x); pixel >= 0) visit(pixel, tap_y * ties.window.size + tap_x);
}

}  // namespace dusknet::cuda
