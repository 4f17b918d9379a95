#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

namespace dusknet {

// Interleaved pixels in host memory, top row first.
template <class T>
struct Image {
    int width = 0, height = 0, channels = 0;
    std::vector<T> pixels;

    Image() = default;
    Image(int width, int height, int channels, T fill = {})
        : width(width), height(height), channels(channels), pixels(size_t(width) * height * channels, fill) {}

    bool empty() const { return pixels.empty(); }
    T* at(int x, int y) { return &pixels[(size_t(y) * width + x) * channels]; }
    const T* at(int x, int y) const { return &pixels[(size_t(y) * width + x) * channels]; }
};

using ColourImage = Image<uint8_t>;  // RGB
using DepthMap = Image<float>;       // one channel, metres along the optical axis

// The one value for "the sensor saw nothing". Readers turn NaN, infinity and negative depth into it.
constexpr float no_reading = 0;

}  // namespace dusknet
