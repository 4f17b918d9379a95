#include "cpu/convolution.h"

#include "cpu/transpose.h"

namespace dusknet::cpu {
namespace {

Operation prepare_quickest(const Convolution& c, Team& team) {
    const bool is_plain = !c.backward || c.window.stride_x == 1;
    return is_plain && winograd_wins(c.window, c.groups, c.x.shape, c.y.shape) ? prepare_winograd(c, team)
                                                                               : prepare_direct(c, team);
}

}  // namespace

ConvolutionEnds::ConvolutionEnds(const Convolution& convolution, const Panels& panels, int slots)
    : convolution_(convolution), depthwise_(panels.depthwise), gains_(convolution.norm, convolution.y.shape.channels) {
    const int channels = convolution.y.shape.channels;
    if (convolution.bias || convolution.norm) bias_.resize(channels);
    if (convolution.sums) sums_.emplace(*convolution.sums, slots, channels);
}

void ConvolutionEnds::fold() {
    gains_.refresh();
    std::copy_n(convolution_.bias ? convolution_.bias.at<float>() : gains_.from(0).offset, bias_.size(), bias_.begin());
}

void ConvolutionEnds::pack(const Panel& panel, int tap, int first_input, int inputs, Block to) const {
    const Convolution& c = convolution_;
    const int64_t channels = (c.backward ? c.y : c.x).shape.channels / c.groups, pitch = c.window.taps() * channels;
    const Block filters(c.kernel.at<float>() + tap * channels, pitch);
    if (c.backward && !depthwise_) {
        const Block from(filters.at(panel.first_input + first_input, panel.first % channels), pitch);
        return copy_padded(from, to, inputs, panel.columns);
    }
    transpose({filters.at(panel.first, first_input), pitch}, to, panel.columns, inputs, gains_.from(panel.first).gain);
    for (int i = 0; panel.columns < panel.width && i < inputs; ++i)
        std::fill(to.at(i, panel.columns), to.at(i, panel.width), 0);
}

std::array<View, 3> ConvolutionEnds::maps() const {
    return {convolution_.y, convolution_.residual, sums_ ? sums_->other_operand() : View()};
}

void ConvolutionEnds::start() {
    if (sums_) sums_->start();
}

void ConvolutionEnds::finish(int slot, const Region& region) {
    const Block y(convolution_.y, region);
    if (is_smooth())
        transform({y, y, {}, {}, convolution_.activation, {convolution_.residual, region}}, region.pixels,
                  region.channels);
    if (sums_) sums_->add(slot, region);
}

void ConvolutionEnds::end() {
    if (sums_) sums_->finish();
}

Operation prepare(const step::Convolve& step, Team& team) {
    Convolution convolution{step.x,    step.kernel, step.y,          step.window,   step.groups, false,
                            step.bias, step.norm,   step.activation, step.residual, step.gate};
    if (step.moments.x) convolution.sums = step.moments;
    return prepare_quickest(convolution, team);
}

Operation prepare(const step::ConvolveBackData& step, Team& team) {
    Convolution convolution{step.dy, step.kernel, step.dx, step.window, step.groups, true};
    convolution.residual = step.addend;
    if (step.sums.x) convolution.sums = step.sums;
    return prepare_quickest(convolution, team);
}

}  // namespace dusknet::cpu
