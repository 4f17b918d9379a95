// A weighted shortcut's shares: a few values a channel, so one thread does it all.
#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

auto column_of(const View& weights, const Mixing& mixing, int channel) {
    return [column = weights.at<float>() + channel % mixing.columns, pitch = mixing.columns](int input) {
        return column[input * pitch];
    };
}

}  // namespace

Operation prepare(const step::Share& step, Team& /*team*/) {
    return {[step] {
        for (int c = 0; c < step.y.shape.channels; ++c) {
            const float share = step.mixing.share(column_of(step.weights, step.mixing, c), step.input);
            for (int image = 0; image < step.y.shape.batch; ++image) step.y.at<float>(image)[c] = share;
        }
    }};
}

Operation prepare(const step::ShareBack& step, Team& /*team*/) {
    return {[step] {
        const Mixing& mixing = step.mixing;
        for (int column = 0; column < mixing.columns; ++column) {
            double sum = 0;
            for (int c = column; c < step.dy.shape.channels; c += mixing.columns)
                for (int image = 0; image < step.dy.shape.batch; ++image) sum += step.dy.at<float>(image)[c];
            for (int other = 0; other < mixing.inputs; ++other)
                step.dweights.at<float>()[other * mixing.columns + column] +=
                    static_cast<float>(sum) * mixing.slope(column_of(step.weights, mixing, column), step.input, other);
        }
    }};
}

}  // namespace dusknet::cpu
