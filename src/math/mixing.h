// A weighted shortcut's learned weights, [input][column], and the shares of the sum that they become.
#pragma once
#include <cmath>
#include <cstdint>

#include "core/host_device.h"

namespace dusknet {

enum class Balance : uint8_t { none, relu, softmax };

// `weight(i)` reads input i's weight in one column.
struct Mixing {
    int inputs = 2;
    int columns = 1;  // one for each channel, or one for all
    Balance balance = Balance::none;
    float least = 0;  // of a weight under Balance::relu

    template <class Weight>
    DUSK_HD auto share(Weight weight, int input) const {
        return balance == Balance::none ? weight(input) : part(weight, input) / total(weight);
    }

    // Of `input`'s share, by the weight of `other`.
    template <class Weight>
    DUSK_HD auto slope(Weight weight, int input, int other) const {
        using T = decltype(weight(0));
        const T own = input == other ? 1 : 0;
        if (balance == Balance::none) return own;
        if (balance == Balance::relu) return weight(other) > least ? (own - share(weight, input)) / total(weight) : 0;
        return share(weight, input) *
               (own - share(weight, other) - (other == heaviest(weight) ? margin : 0) / total(weight));
    }

private:
    static constexpr float margin = 1e-4F;

    template <class Weight>
    DUSK_HD int heaviest(Weight weight) const {
        int best = 0;
        for (int i = 1; i < inputs; ++i) best = weight(i) > weight(best) ? i : best;
        return best;
    }

    template <class Weight>
    DUSK_HD auto part(Weight weight, int i) const {
        if (balance == Balance::softmax) return std::exp(weight(i) - weight(heaviest(weight)));
        return weight(i) > least ? weight(i) : least;
    }

    template <class Weight>
    DUSK_HD auto total(Weight weight) const {
        decltype(weight(0)) sum = margin;
        for (int i = 0; i < inputs; ++i) sum += part(weight, i);
        return sum;
    }
};

}  // namespace dusknet
