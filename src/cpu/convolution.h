// A convolution, or the gradient of its input, which is a convolution of dy with the kernel turned around.
#pragma once
#include <array>
#include <optional>

#include "cpu/lookahead.h"
#include "cpu/operation.h"
#include "cpu/panels.h"
#include "cpu/sums.h"

namespace dusknet::cpu {

// y = activation(norm(conv(x * gate) + bias)) + residual, and batch norm's sums of y.
struct Convolution {
    View x, kernel, y;
    Window window;
    int groups = 1;
    bool backward = false;
    View bias;
    Norm norm;
    Activation activation;
    View residual, gate;
    std::optional<NormSumsStep> sums;
};

// What every way of convolving shares: reading the parameters, and all that follows the products.
class ConvolutionEnds {
public:
    ConvolutionEnds(const Convolution& convolution, const Panels& panels, int slots);

    // Call it whenever the parameters have changed, before pack().
    void fold();
    // Writes one tap's weights, batch norm folded in, as `inputs` rows of the panel's width.
    void pack(const Panel& panel, int tap, int first_input, int inputs, Block to) const;

    // What a kernel applies while its sums are in registers. A smooth curve, and what follows it, is left to finish().
    const float* bias(const Panel& panel) const { return bias_.empty() ? nullptr : &bias_[panel.first]; }
    float slope() const { return is_smooth() ? 1 : convolution_.activation.slope; }
    View residual() const { return is_smooth() ? View() : convolution_.residual; }

    // The maps that are read or written at the results' pixels. Some may be absent.
    std::array<View, 3> maps() const;

    void start();
    void finish(int slot, const Region& region);
    void end();

private:
    bool is_smooth() const { return convolution_.activation.curve != Curve::rectifier; }

    Convolution convolution_;
    bool depthwise_;
    NormGains gains_;
    std::vector<float> bias_;
    std::optional<NormSums> sums_;
};

Operation prepare_direct(const Convolution& convolution, Team& team);
Operation prepare_winograd(const Convolution& convolution, Team& team);

// Whether Winograd's method applies from x to y, and is the quicker.
bool winograd_wins(const Window& window, int groups, const Shape& x, const Shape& y);

}  // namespace dusknet::cpu
