#pragma once
#include "math/box.h"

namespace dusknet {

// ln of the sum of e^value(i). A value's probability is e^(value - this).
template <class Values>
DUSK_HD float log_sum_exp(Values value, int first, int end, int step = 1) {
    float top = -INFINITY, sum = 0;
    for (int i = first; i < end; i += step) top = larger(top, value(i));
    for (int i = first; i < end; i += step) sum += expf(value(i) - top);
    return top + logf(sum);
}

// A classifier's [softmax]. The classes are its input's values in Darknet's order, channel by channel.
struct Softmax {
    int classes = 1, groups = 1;
    float temperature = 1;
    float smoothing = 0;  // the share of the target that goes to the wrong classes

    DUSK_HD int group_size() const { return classes / groups; }

    // Calls store(i, probability - target), as Darknet does whatever the temperature, and returns the cross-entropy.
    // `scaled(i)` is logit i over the temperature, and `partition` the log_sum_exp of that over the group.
    template <class Scaled, class Store>
    DUSK_HD float gradient(Scaled scaled, float partition, int label, int first, int end, int step, Store store) const {
        float loss = 0;
        for (int i = first; i < end; i += step) {
            const float target = i == label ? 1 - smoothing : smoothing / (classes - 1);
            const float surprise = partition - scaled(i);
            store(i, expf(-surprise) - target);
            loss += target * surprise;
        }
        return loss;
    }
};

}  // namespace dusknet
