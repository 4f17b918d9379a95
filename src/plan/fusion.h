#pragma once
#include <array>
#include <bitset>
#include <initializer_list>
#include <string_view>

namespace dusknet {

// The named passes, in the order they run. A back end lists those whose steps it executes, and gains from.
enum class Fusion {
    batch_norm,     // Convolve::norm
    activation,     // Convolve::activation, Sum with both b and an activation
    residual,       // Convolve::residual, Normalize::residual, ConvolveBackData::addend
    upsample,       // Convolve::upsample
    gate,           // Convolve::gate
    moments,        // Convolve::moments
    backward_sums,  // ConvolveBackData::sums
    concatenation,  // producers write into their slice
    means,          // Convolve::means
    recompute,      // a kernel's gradient repeats the Normalize that made its input, which then need not be kept
};

constexpr std::array<std::string_view, 10> fusion_names = {"batch_norm", "activation", "residual",      "upsample",
                                                           "gate",       "moments",    "backward_sums", "concatenation",
                                                           "means",      "recompute"};

class Fusions {
public:
    Fusions() = default;
    Fusions(std::initializer_list<Fusion> fusions) {
        for (const Fusion fusion : fusions) bits_.set(static_cast<size_t>(fusion));
    }
    static Fusions all() {
        Fusions fusions;
        fusions.bits_.set();
        return fusions;
    }

    bool has(Fusion fusion) const { return bits_.test(static_cast<size_t>(fusion)); }
    Fusions without(Fusions others) const {
        others.bits_ = bits_ & ~others.bits_;
        return others;
    }
    void add(Fusion fusion) { bits_.set(static_cast<size_t>(fusion)); }

private:
    std::bitset<fusion_names.size()> bits_;
};

}  // namespace dusknet
