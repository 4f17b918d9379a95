#pragma once
#include <vector>

#include "cpu/channelwise.h"
#include "math/batch_norm.h"
#include "plan/steps.h"

namespace dusknet::cpu {

inline Affine<float> affine_of(const Norm& norm, int channel) {
    return norm_as_affine(norm.mean.at<float>()[channel], norm.variance.at<float>()[channel],
                          norm.scale.at<float>()[channel], norm.shift.at<float>()[channel]);
}

// Batch norm as a gain and an offset for each channel, worked out once for all of a step's tasks.
class NormGains {
public:
    NormGains(const Norm& norm, int channels) : norm_(norm), gain_(channels, 1), offset_(channels) {}

    void refresh() {
        for (size_t c = 0; norm_ && c < gain_.size(); ++c) {
            const Affine<float> affine = affine_of(norm_, c);
            gain_[c] = affine.gain;
            offset_[c] = affine.offset;
        }
    }
    Gains from(int channel) const { return {&gain_[channel], &offset_[channel]}; }

private:
    Norm norm_;
    std::vector<float> gain_, offset_;
};

}  // namespace dusknet::cpu
