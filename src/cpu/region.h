#pragma once
#include <algorithm>
#include <cstdint>

#include "core/view.h"

namespace dusknet::cpu {

// Consecutive pixels of a batch, and a range of their channels: what one task works on.
struct Region {
    int64_t first_pixel = 0;
    int pixels = 0, first_channel = 0, channels = 0;
};

// One of several nearly equal runs of a region's pixels.
inline Region part_of(const Region& region, int part, int parts) {
    const int first = region.pixels * part / parts, end = region.pixels * (part + 1) / parts;
    return {region.first_pixel + first, end - first, region.first_channel, region.channels};
}

// Cuts a batch into regions that are worth a task each, and that never span two images.
class Chunks {
public:
    explicit Chunks(const Shape& shape)
        : shape_(shape), pixels_(std::max(16, 16384 / shape.channels)), per_image_(divide_up(shape.area(), pixels_)) {}

    int count() const { return shape_.batch * per_image_; }
    int per_image() const { return per_image_; }
    int image(int chunk) const { return chunk / per_image_; }
    Region operator[](int chunk) const {
        const int first = chunk % per_image_ * pixels_;
        return {int64_t{image(chunk)} * shape_.area() + first, std::min(pixels_, shape_.area() - first), 0,
                shape_.channels};
    }

private:
    Shape shape_;
    int pixels_, per_image_;
};

// A region of a map, or nothing if the map is absent.
struct Block {
    float* data = nullptr;
    int64_t pitch = 0;

    Block() = default;
    Block(float* data, int64_t pitch) : data(data), pitch(pitch) {}
    Block(const View& map, const Region& region)
        : data(map ? map.at<float>(region.first_pixel) + region.first_channel : nullptr), pitch(map.pitch) {}

    explicit operator bool() const { return data != nullptr; }
    float* at(int64_t pixel, int channel = 0) const { return data + pixel * pitch + channel; }
};

}  // namespace dusknet::cpu
