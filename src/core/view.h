#pragma once
#include <cstddef>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

struct Shape {
    int batch = 1, height = 1, width = 1, channels = 1;

    DUSK_HD int area() const { return height * width; }
    DUSK_HD int64_t pixels() const { return int64_t{batch} * height * width; }
    DUSK_HD int64_t count() const { return pixels() * channels; }
    bool operator==(const Shape&) const = default;
};

enum class Type : uint8_t { f32, f16, bf16, u16 };

DUSK_HD constexpr size_t size_of(Type type) { return type == Type::f32 ? 4 : 2; }

// A range of channels in an NHWC buffer: element (pixel, c) is data[pixel * pitch + c].
// A default View is absent, which is how a step leaves out an optional operand.
struct View {
    void* data = nullptr;  // the view's own first element, on the back end's device; null until an Executor binds it
    Shape shape;
    int pitch = 0;  // elements from one pixel to the next
    Type type = Type::f32;
    int buffer = -1;        // index into Plan::buffers
    int first_channel = 0;  // within that buffer

    DUSK_HD explicit operator bool() const { return pitch != 0; }

    template <class T>
    DUSK_HD T* at(int64_t pixel = 0) const {
        return static_cast<T*>(data) + pixel * pitch;
    }

    DUSK_HD View slice(int first, int channels) const {
        View part = *this;
        if (data != nullptr) part.data = static_cast<std::byte*>(data) + first * size_of(type);
        part.first_channel += first;
        part.shape.channels = channels;
        return part;
    }

    bool overlaps(const View& other) const {
        return buffer == other.buffer && first_channel < other.first_channel + other.shape.channels &&
               other.first_channel < first_channel + shape.channels;
    }
    bool operator==(const View&) const = default;
};

}  // namespace dusknet
