#pragma once
#include <bit>
#include <cstdint>

#include "core/view.h"

namespace dusknet::cuda {

// Division of numbers in [0, 2^31) by a multiplication and a shift. A GPU has no integer divider.
class Divisor {
public:
    struct Result {
        int quotient, remainder;
    };

    Divisor() = default;
    explicit Divisor(int value)
        : value_(value),
          shift_(31 + std::bit_width(static_cast<uint32_t>(value - 1))),
          multiplier_(divide_up(uint64_t{1} << shift_, static_cast<uint64_t>(value))) {}

    DUSK_HD int value() const { return value_; }
    DUSK_HD Result divide(int number) const {
        const int quotient = static_cast<int>(uint64_t{static_cast<uint32_t>(number)} * multiplier_ >> shift_);
        return {quotient, number - quotient * value_};
    }

private:
    int value_ = 1, shift_ = 0;
    uint32_t multiplier_ = 1;
};

struct Position {
    int image, y, x;
};

// Numbers the pixels of a batch, image by image and row by row.
struct Raster {
    Divisor height, width;

    Raster() = default;
    Raster(int rows, int columns) : height(rows), width(columns) {}
    explicit Raster(const Shape& shape) : Raster(shape.height, shape.width) {}

    DUSK_HD int area() const { return height.value() * width.value(); }
    DUSK_HD Position position(int pixel) const {
        const auto [row, x] = width.divide(pixel);
        const auto [image, y] = height.divide(row);
        return {image, y, x};
    }
};

}  // namespace dusknet::cuda
