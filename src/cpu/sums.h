// Sums over pixels. Each task leaves its own in a slot, and the slots are added in order, in double.
#pragma once
#include <variant>
#include <vector>

#include "cpu/norm_gains.h"

namespace dusknet::cpu {

// The sums of w and of w * (x - centre), as in Accumulate.
class PartialSums {
public:
    PartialSums(int slots, int channels);

    // The regions of one slot share their pixels, and together hold every channel.
    void add(int slot, const Region& region, Accumulate work);
    // Of x and of its square. Each slot is summed about its first pixel, so that a large mean does not cost precision.
    void add_powers(int slot, const Region& region, const View& x);

    struct Totals {
        std::vector<double> first, second;
    };
    const Totals& total(int first_slot, int end_slot);
    const Totals& total() { return total(0, static_cast<int>(pixels_.size())); }

private:
    int channels_;
    std::vector<float> first_, second_, pivots_;  // [slot][channel]
    std::vector<int> pixels_;
    Totals totals_;
};

using NormSumsStep = std::variant<step::Moments, step::NormalizeBackSums>;

// Batch norm's sums, for a step of their own or for a convolution whose results are still in the cache.
class NormSums {
public:
    NormSums(const NormSumsStep& step, int slots, int channels);

    // The map that add() reads beside the results, if there is one.
    View other_operand() const;
    void start() { gains_.refresh(); }
    void add(int slot, const Region& region);
    void finish();

private:
    NormSumsStep step_;
    NormGains gains_;
    PartialSums sums_;
};

}  // namespace dusknet::cpu
