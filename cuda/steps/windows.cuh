// The pixels that a window ties together, seen from either end.
#pragma once
#include "cuda/runtime/eight.cuh"

namespace dusknet::cuda {

// Calls visit(input pixel, tap) for the taps of the window at `output` that lie inside the input.
template <class Visit>
DUSK_DEVICE void each_tap(const Window& window, Position output, const Shape& input, Visit visit) {
#pragma unroll 1
    for (int tap_y = 0; tap_y < window.size; ++tap_y)
#pragma unroll 1
        for (int tap_x = 0; tap_x < window.size; ++tap_x) {
            const int y = window.input_y(output.y, tap_y), x = window.input_x(output.x, tap_x);
            if (contains(input, y, x)) visit(pixel_at(input, output.image, y, x), tap_y * window.size + tap_x);
        }
}

class Reaches {
public:
    explicit Reaches(const Window& window) : window_(window), stride_x_(window.stride_x), stride_y_(window.stride_y) {}

    // Calls visit(output pixel, tap) for the windows that have a tap on `input`.
    template <class Visit>
    DUSK_DEVICE void each(Position input, const Shape& output, Visit visit) const {
#pragma unroll 1
        for (int tap_y = 0; tap_y < window_.size; ++tap_y) {
            const int y = source(input.y, tap_y, stride_y_);
            if (y < 0) continue;
#pragma unroll 1
            for (int tap_x = 0; tap_x < window_.size; ++tap_x) {
                const int x = source(input.x, tap_x, stride_x_);
                if (contains(output, y, x)) visit(pixel_at(output, input.image, y, x), tap_y * window_.size + tap_x);
            }
        }
    }

private:
    DUSK_DEVICE int source(int position, int tap, const Divisor& stride) const {
        const int start = position + window_.padding - tap * window_.dilation;
        if (start < 0) return -1;
        const auto [quotient, remainder] = stride.divide(start);
        return remainder == 0 ? quotient : -1;
    }

    Window window_;
    Divisor stride_x_, stride_y_;
};

}  // namespace dusknet::cuda
