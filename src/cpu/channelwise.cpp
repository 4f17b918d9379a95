#include "cpu/channelwise.h"

#include <cstring>

#include "cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/channelwise.cpp"
#include <hwy/foreach_target.h>
//
#include <hwy/contrib/math/math-inl.h>

#include "cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dusknet::cpu::HWY_NAMESPACE {
namespace {

// The curves of math/activation.h, a vector at a time. Clamping keeps Exp in its range and lets NaN through.
HWY_INLINE Vec exp_up_to(Vec x, float limit) {
    const Vec low = splat(-87), high = splat(limit);
    return hn::Exp(Floats(), hn::IfThenElse(x > high, high, hn::IfThenElse(x < low, low, x)));
}

HWY_INLINE Vec logistic(Vec x) {
    return hn::IfThenElse(hn::IsNaN(x), x, splat(1) / (splat(1) + exp_up_to(hn::Neg(x), 87)));
}

HWY_INLINE Vec tanh_of_softplus(Vec x) {
    const Vec e = exp_up_to(x, 20), n = e * (e + splat(2));
    return n / (n + splat(2));
}

struct Rectifier {
    float below_zero;
    HWY_INLINE Vec value(Vec x) const { return rectify(x, splat(below_zero)); }
    HWY_INLINE Vec back(Vec x, Vec dy) const { return hn::IfThenElse(x > zero(), dy, dy * splat(below_zero)); }
};

struct Smooth {
    Curve curve;
    HWY_INLINE Vec value(Vec x) const {
        if (curve == Curve::mish) return x * tanh_of_softplus(x);
        const Vec s = logistic(x);
        return curve == Curve::swish ? x * s : s;
    }
    HWY_INLINE Vec back(Vec x, Vec dy) const {
        const Vec one = splat(1), s = logistic(x);
        if (curve == Curve::logistic) return dy * s * (one - s);
        if (curve == Curve::swish) return dy * s * (one + x * (one - s));
        const Vec t = tanh_of_softplus(x);
        return dy * (t + x * s * (one - t * t));
    }
};

// One vector's channels over a few pixels: its constants stay in registers, and memory is still read nearly in order.
struct Strip {
    int first, end, length, channel;
    Part part;

    HWY_INLINE Vec constant(const float* values, float otherwise) const {
        return values != nullptr ? part.load(values + channel) : splat(otherwise);
    }
    HWY_INLINE Vec load(const Block& block, int pixel) const {
        __builtin_prefetch(block.at(pixel + length, channel));
        return part.load(block.at(pixel, channel));
    }
    HWY_INLINE void store(Vec value, const Block& block, int pixel) const {
        __builtin_prefetch(block.at(pixel + length, channel));
        part.store(value, block.at(pixel, channel));
    }
};

template <class Work, class Shape>
void in_strips(const Work& original, Shape curve, int pixels, int channels) {
    const Work work = original;  // no store can alias a copy
    const int length = std::max(4, 1024 / channels);
    for (int first = 0; first < pixels; first += length)
        for (int channel = 0; channel < channels; channel += lanes)
            apply(work, curve,
                  Strip{first, std::min(first + length, pixels), length, channel, Part(channels - channel)});
}

template <class Shape>
HWY_INLINE void apply(const Transform& work, Shape curve, const Strip& strip) {
    const Vec gain = strip.constant(work.gains.gain, 1), offset = strip.constant(work.gains.offset, 0);
    for (int i = strip.first; i < strip.end; ++i) {
        Vec z = hn::MulAdd(strip.load(work.x, i), gain, offset);
        if (work.addend) z += strip.load(work.addend, i);
        Vec y = curve.value(z);
        if (work.residual) y += strip.load(work.residual, i);
        strip.store(y, work.y, i);
    }
}

template <class Shape>
HWY_INLINE void apply(const TransformBack& work, Shape curve, const Strip& strip) {
    const Vec gain = strip.constant(work.gains.gain, 1), shift = strip.constant(work.gains.offset, 0);
    const Vec slope = strip.constant(work.slope, 0), offset = strip.constant(work.offset, 0);
    for (int i = strip.first; i < strip.end; ++i) {
        const Vec x = strip.load(work.x, i);
        const Vec dz = curve.back(hn::MulAdd(x, gain, shift), strip.load(work.dy, i));
        strip.store(hn::MulAdd(gain, dz, hn::MulAdd(slope, x, offset)), work.dx, i);
    }
}

template <class Shape>
HWY_INLINE void apply(const Accumulate& work, Shape curve, const Strip& strip) {
    const Vec gain = strip.constant(work.gains.gain, 1), shift = strip.constant(work.gains.offset, 0);
    const Vec centre = strip.constant(work.centre, 0);
    Vec first = zero(), second = zero();
    for (int i = strip.first; i < strip.end; ++i) {
        const Vec x = strip.load(work.x, i), centred = x - centre;
        const Vec w = work.dy ? curve.back(hn::MulAdd(x, gain, shift), strip.load(work.dy, i)) : centred;
        first += w;
        second += w * centred;
    }
    if (strip.first > 0) {
        first += strip.constant(work.first, 0);
        second += strip.constant(work.second, 0);
    }
    strip.part.store(first, work.first + strip.channel);
    strip.part.store(second, work.second + strip.channel);
}

template <class Work>
void with_curve(const Work& work, int pixels, int channels) {
    if (work.activation.curve == Curve::rectifier)
        in_strips(work, Rectifier{work.activation.slope}, pixels, channels);
    else
        in_strips(work, Smooth{work.activation.curve}, pixels, channels);
}

void transform(const Transform& work, int pixels, int channels) { with_curve(work, pixels, channels); }
void transform_back(const TransformBack& work, int pixels, int channels) { with_curve(work, pixels, channels); }
void accumulate(const Accumulate& work, int pixels, int channels) { with_curve(work, pixels, channels); }

void copy_padded(Block from, Block to, int pixels, int channels) {
    if (from.pitch == channels && to.pitch == channels) {
        channels *= pixels;
        to.pitch = channels;
        pixels = 1;
    }
    const int whole = (channels - 1) / lanes * lanes;
    const Part last(channels - whole), room(static_cast<int>(to.pitch) - whole);
    for (int i = 0; i < pixels; ++i) {
        for (int c = 0; c < whole; c += lanes) store(load(from.at(i, c)), to.at(i, c));
        room.store(last.load(from.at(i, whole)), to.at(i, whole));
    }
}

}  // namespace
}  // namespace dusknet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dusknet::cpu {

HWY_EXPORT(transform);
HWY_EXPORT(transform_back);
HWY_EXPORT(accumulate);
HWY_EXPORT(copy_padded);

void transform(const Transform& work, int pixels, int channels) {
    HWY_DYNAMIC_DISPATCH(transform)(work, pixels, channels);
}
void transform_back(const TransformBack& work, int pixels, int channels) {
    HWY_DYNAMIC_DISPATCH(transform_back)(work, pixels, channels);
}
void accumulate(const Accumulate& work, int pixels, int channels) {
    HWY_DYNAMIC_DISPATCH(accumulate)(work, pixels, channels);
}
void copy_padded(Block from, Block to, int pixels, int channels) {
    HWY_DYNAMIC_DISPATCH(copy_padded)(from, to, pixels, channels);
}

}  // namespace dusknet::cpu
#endif
