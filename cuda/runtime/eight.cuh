// Eight neighbouring channels of one pixel: 16 bytes in the narrow types, and the unit that every kernel moves.
// The channels past a map's last hold anything, and stay apart from the real ones.
#pragma once
#include "cuda/runtime/divisor.h"
#include "cuda/runtime/numbers.cuh"
#include "plan/steps.h"

#define DUSK_UNROLL _Pragma("unroll")

namespace dusknet::cuda {

struct alignas(16) Eight {
    float values[8];

    DUSK_DEVICE float& operator[](int i) { return values[i]; }
    DUSK_DEVICE float operator[](int i) const { return values[i]; }
    DUSK_DEVICE void operator+=(const Eight& other) {
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) values[i] += other[i];
    }
    DUSK_DEVICE void operator*=(float factor) {
        DUSK_UNROLL
        for (float& value : values) value *= factor;
    }
};

template <class To, class From>
DUSK_DEVICE To same_bits(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
    return to;
}

DUSK_DEVICE Eight unpack(uint4 bits, Type type) {
    const uint32_t words[4] = {bits.x, bits.y, bits.z, bits.w};
    Eight eight;
    if (type == Type::f16) {
        DUSK_UNROLL
        for (int i = 0; i < 4; ++i) {
            const float2 pair = __half22float2(same_bits<__half2>(words[i]));
            eight[2 * i] = pair.x, eight[2 * i + 1] = pair.y;
        }
    } else {
        DUSK_UNROLL
        for (int i = 0; i < 4; ++i)
            eight[2 * i] = __uint_as_float(words[i] << 16), eight[2 * i + 1] = __uint_as_float(words[i] & 0xffff0000);
    }
    return eight;
}

DUSK_DEVICE uint32_t pack(float low, float high, Type type) {
    return type == Type::f16 ? same_bits<uint32_t>(__floats2half2_rn(low, high))
                             : same_bits<uint32_t>(__floats2bfloat162_rn(low, high));
}

DUSK_DEVICE uint4 pack(const Eight& eight, Type type) {
    const auto as_type = [&](Type known) {
        return uint4{pack(eight[0], eight[1], known), pack(eight[2], eight[3], known), pack(eight[4], eight[5], known),
                     pack(eight[6], eight[7], known)};
    };
    return type == Type::f16 ? as_type(Type::f16) : as_type(Type::bf16);
}

DUSK_DEVICE uint4& narrow_bits(const View& view, int pixel, int channel) {
    return *reinterpret_cast<uint4*>(view.at<uint16_t>(pixel) + channel);
}

DUSK_DEVICE Eight load_eight(const View& view, int pixel, int channel) {
    if (view.type == Type::f32) return *reinterpret_cast<const Eight*>(view.at<float>(pixel) + channel);
    return unpack(narrow_bits(view, pixel, channel), view.type);
}

// 0 only if all eight halves are finite, since 0 times infinity is NaN.
DUSK_DEVICE uint32_t probe_for_overflow(uint4 halves) {
    const uint32_t words[4] = {halves.x, halves.y, halves.z, halves.w};
    const auto zero = same_bits<__half2>(0U);
    __half2 probe = zero;
    DUSK_UNROLL
    for (const uint32_t word : words) probe = __hfma2(same_bits<__half2>(word), zero, probe);
    return same_bits<uint32_t>(probe);
}

// Raises the flag, if there is one, when any of the first `real` halves is not finite.
DUSK_DEVICE void note_overflow(int* flag, uint4 halves, int real) {
    if (flag == nullptr || probe_for_overflow(halves) == 0) return;
    const uint32_t words[4] = {halves.x, halves.y, halves.z, halves.w};
    DUSK_UNROLL
    for (int i = 0; i < 8; ++i)
        if (i < real && (words[i / 2] >> i % 2 * 16 & 0x7c00) == 0x7c00) *flag = 1;
}

DUSK_DEVICE void store_eight(const View& view, int pixel, int channel, const Eight& eight, int* overflow = nullptr) {
    if (view.type == Type::f32) {
        *reinterpret_cast<Eight*>(view.at<float>(pixel) + channel) = eight;
        return;
    }
    const uint4 bits = pack(eight, view.type);
    narrow_bits(view, pixel, channel) = bits;
    note_overflow(overflow, bits, view.shape.channels - channel);
}

DUSK_DEVICE bool contains(const Shape& shape, int y, int x) {
    return static_cast<unsigned>(y) < static_cast<unsigned>(shape.height) &&
           static_cast<unsigned>(x) < static_cast<unsigned>(shape.width);
}

DUSK_DEVICE int pixel_at(const Shape& shape, int image, int y, int x) {
    return (image * shape.height + y) * shape.width + x;
}

// These call `work` with a constant in place of their argument, so that the choice is made once for many values.
template <class Work>
DUSK_DEVICE void with_known_type(Type narrow, Work work) {
    if (narrow == Type::f16)
        work(Type::f16);
    else
        work(Type::bf16);
}

template <class Work>
DUSK_DEVICE void with_known_curve(Activation activation, Work work) {
    if (activation.curve == Curve::rectifier)
        work(Activation{Curve::rectifier, activation.slope});
    else if (activation.curve == Curve::mish)
        work(Activation{Curve::mish});
    else if (activation.curve == Curve::swish)
        work(Activation{Curve::swish});
    else
        work(Activation{Curve::logistic});
}

DUSK_DEVICE void activate_eight(Activation activation, Eight& z) {
    with_known_curve(activation, [&](Activation known) {
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) z[i] = activate(known, z[i]);
    });
}

// gradient *= activation'(z)
DUSK_DEVICE void activate_back(Activation activation, const Eight& z, Eight& gradient) {
    with_known_curve(activation, [&](Activation known) {
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i) gradient[i] *= activation_slope(known, z[i]);
    });
}

}  // namespace dusknet::cuda
