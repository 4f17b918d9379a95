// Pixels that somebody else owns, laid out as a camera or another library left them.
#pragma once
#include <cfloat>
#include <cstddef>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

enum class PixelType : uint8_t { u8, u16, f32 };

struct PixelView {
    const void* data = nullptr;  // the top left pixel
    int width = 0, height = 0, channels = 0;
    int64_t stride = 0;  // bytes from a row to the one below it; it may be negative
    PixelType type = PixelType::u8;
    bool reversed = false;  // blue comes first
    bool on_device = false;
    float scale = 1;  // of depth: stored units a metre

    DUSK_HD bool empty() const { return data == nullptr; }
    DUSK_HD int sample_bytes() const { return type == PixelType::u8 ? 1 : type == PixelType::u16 ? 2 : 4; }
    DUSK_HD int64_t row_bytes() const { return int64_t{width} * channels * sample_bytes(); }

    // Whether it is laid out as a Frame's images are: RGB bytes or unscaled floats, with no gaps.
    DUSK_HD bool is_plain() const {
        return stride == row_bytes() && !reversed && scale == 1 &&
               (type == PixelType::f32 || (type == PixelType::u8 && channels == 3));
    }

    template <class T>
    DUSK_HD const T* row(int y) const {
        return reinterpret_cast<const T*>(static_cast<const std::byte*>(data) + y * stride);
    }

    // The memory from its first byte to its last, with the gaps between rows.
    DUSK_HD const std::byte* lowest() const { return row<std::byte>(stride < 0 ? height - 1 : 0); }
    DUSK_HD size_t extent() const { return (height - 1) * (stride < 0 ? -stride : stride) + row_bytes(); }

    // The same pixels, after a copy of that memory to `copy`.
    PixelView moved_to(const void* copy, bool device) const {
        PixelView moved = *this;
        moved.data = static_cast<const std::byte*>(copy) + (row<std::byte>(0) - lowest());
        moved.on_device = device;
        return moved;
    }
};

// A stored depth or disparity in its true unit, or 0 for no reading: zero, negative, NaN, or above `largest`.
DUSK_HD float reading_from(float stored, float scale, float largest) {
    const float value = stored / scale, finite = value <= largest ? value : 0;
    return finite >= FLT_MIN ? finite : 0;
}

// Sensors write 65535 for what is out of range.
DUSK_HD float farthest_in_16_bits(float scale) { return float(UINT16_MAX - 1) / scale; }

DUSK_HD float metres_from(uint16_t stored, float scale) {
    return reading_from(stored, scale, farthest_in_16_bits(scale));
}
DUSK_HD float metres_from(float stored, float scale) { return reading_from(stored, scale, FLT_MAX); }

DUSK_HD float metres_at(const PixelView& depth, int x, int y) {
    return depth.type == PixelType::u16 ? metres_from(depth.row<uint16_t>(y)[x], depth.scale)
                                        : metres_from(depth.row<float>(y)[x], depth.scale);
}

// Grey is repeated, and alpha is not read.
DUSK_HD void copy_as_rgb(const uint8_t* pixel, int channels, bool reversed, uint8_t* rgb) {
    const int last = channels == 1 ? 0 : 2;
    rgb[0] = pixel[reversed ? last : 0], rgb[1] = pixel[last / 2], rgb[2] = pixel[reversed ? 0 : last];
}

}  // namespace dusknet
