// The vector vocabulary of the kernels. Highway compiles it, and each file that includes it, once per target.
#if defined(DUSK_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DUSK_VECTORS_INL
#undef DUSK_VECTORS_INL
#else
#define DUSK_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#define DUSK_UNROLL _Pragma("GCC unroll 16")
#define DUSK_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace dusknet::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vec = hn::Vec<Floats>;
constexpr int lanes = hn::MaxLanes(Floats());

HWY_INLINE Vec zero() { return hn::Zero(Floats()); }
HWY_INLINE Vec splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vec load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store(Vec value, float* to) { hn::StoreU(value, Floats(), to); }

HWY_INLINE Vec rectify(Vec x, Vec slope) { return hn::IfThenElse(x > zero(), x, x * slope); }

// The first lanes of a vector. Memory beyond them is not touched, and they load as zero.
class Part {
public:
    HWY_INLINE explicit Part(int count) : count_(std::min(count, lanes)), mask_(hn::FirstN(Floats(), count_)) {}

    HWY_INLINE Vec load(const float* from) const {
        if (is_plain()) return hn::LoadU(Floats(), from);
#if HWY_MEM_OPS_MIGHT_FAULT
        float values[lanes] = {};
        for (int i = 0; i < count_; ++i) values[i] = from[i];
        return hn::LoadU(Floats(), values);
#else
        return hn::MaskedLoad(mask_, Floats(), from);
#endif
    }

    HWY_INLINE void store(Vec value, float* to) const {
        if (is_plain()) return hn::StoreU(value, Floats(), to);
#if HWY_MEM_OPS_MIGHT_FAULT
        float values[lanes];
        hn::StoreU(value, Floats(), values);
        for (int i = 0; i < count_; ++i) to[i] = values[i];
#else
        hn::BlendedStore(value, mask_, Floats(), to);
#endif
    }

private:
    // AVX-512's masks cost nothing, so it needs no branch.
    HWY_INLINE bool is_plain() const { return lanes == 1 || (HWY_TARGET != HWY_AVX3 && HWY_LIKELY(count_ == lanes)); }

    int count_;
    hn::Mask<Floats> mask_;
};

}  // namespace dusknet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
