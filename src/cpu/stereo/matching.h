#pragma once
#include <memory>

#include "core/image.h"

namespace dusknet::cpu {

struct MatchingSize {
    int width = 0, height = 0, disparities = 0;
    bool operator==(const MatchingSize&) const = default;
};

// The buffers for matching one pair at a time, on all threads.
class Matching {
public:
    virtual ~Matching() = default;
    virtual Image<float> run(const ColourImage& left, const ColourImage& right) = 0;
};

// With the widest vectors that this processor has.
std::unique_ptr<Matching> prepare_matching(MatchingSize size);

}  // namespace dusknet::cpu
