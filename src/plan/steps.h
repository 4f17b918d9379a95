// The closed set of steps that a back end executes. tests/support/reference*.cpp is their specification.
//
// Types      Feature maps have the plan's storage type. Operands marked f32, parameters and their gradients are float.
//            Operands marked "either" are one or the other. Sums are always kept in float or better.
// Alignment  A map's pitch and first channel are multiples of Traits::channel_alignment, Copy's operands aside. The
//            channels from its last up to the next multiple are its own padding: a step may write anything there, and
//            must not let what it reads there (NaN, say) reach a real channel.
// Parameters are flat, start on 64 bytes and can be read up to the next 64. A kernel is [filter][y][x][channel/groups].
// Writes     A step overwrites its outputs, which never overlap its inputs. Parameter gradients alone are added to,
//            and exactly: their padding is left alone.
// Bits       The same inputs give the same bits on one device, so sums take a fixed order.
#pragma once
#include <variant>
#include <vector>

#include "core/view.h"
#include "math/activation.h"
#include "math/mixing.h"
#include "math/optimiser.h"
#include "math/rare_curve.h"
#include "math/region.h"
#include "math/remap.h"
#include "math/window.h"

namespace dusknet {

// Batch norm's operands, f32 with one value a channel. The statistics are the batch's or the running ones.
struct Norm {
    View mean, variance, scale, shift;
    DUSK_HD explicit operator bool() const { return static_cast<bool>(mean); }
};

namespace step {

// mean and variance (divided by the count) of each channel of x, over the batch. If the running statistics are given,
// track_statistics moves them by Controls::statistics_weight.
struct Moments {
    View x;
    View mean, variance;  // f32
    View running_mean, running_variance, controls;
};

// y = upsample(activation(norm(conv(x * gate) + bias)) + residual). Only x, kernel and y are always present.
struct Convolve {
    View x, kernel, y;
    Window window;
    int groups = 1;
    View bias;
    Norm norm;  // constants, which a back end may fold into the packed kernel; never with `bias`
    Activation activation;
    View residual;
    int upsample = 1;  // each result fills an upsample x upsample square of y
    View gate;         // f32 [batch, 1, 1, channels]; only with a pointwise window and one group
    View means;        // f32 [batch, 1, 1, filters], written: each image's mean of y
    Moments moments;   // of y, if moments.x is present; only when y is the bare product
};

// With dz = dy * activation'(norm(x)): sum_dz and sum_dz_normal = sum of dz * (x - mean) / deviation, per channel.
// They are also the gradients of the shift and the scale, and are added to those where given.
struct NormalizeBackSums {
    View x, dy;
    Norm norm;
    Activation activation;
    View sum_dz, sum_dz_normal;  // f32
    View dshift, dscale;
};

// dx = the gradient of conv(x) + addend.
struct ConvolveBackData {
    View dy, kernel, dx;
    Window window;
    int groups = 1;
    View addend;
    NormalizeBackSums sums;  // if sums.x is present; its dy is this step's dx
};

struct ConvolveBackKernel {
    View x, dy, dkernel;
    Window window;
    int groups = 1;
};

// dbias += the sum of dy over all pixels.
struct BiasBack {
    View dy, dbias;
};

// y = activation(norm(x)) + residual.
struct Normalize {
    View x, y;
    Norm norm;
    Activation activation;
    View residual;
};

// dx by norm_gradient. The sums are absent when the statistics are constants.
struct NormalizeBack {
    View x, dy, dx;
    Norm norm;
    Activation activation;
    View sum_dz, sum_dz_normal;
};

// y = activation(a + b), with b optional.
struct Sum {
    View a, b, y;
    Activation activation;
};

// dx = dy * activation'(x).
struct ActivateBack {
    View x, dy, dx;
    Activation activation;
};

// y = curve(x). With dy, y = dy * curve'(x) instead.
struct Bend {
    View x, dy, y;
    RareCurve curve;
};

// y = a * b.
struct Multiply {
    View a, b, y;
};

// y = x moved by the rule, or by its inverse, with zeros where nothing lands. With `controls`, the rule is drawn anew
// for each image.
struct Remap {
    View x, y, controls;
    Remapping rule;
    bool inverse = false;
    int salt = 0;
};

// y = x. Either may start at any channel, and nothing but y's own channels is written.
struct Copy {
    View x, y;
};

// y = scale * the nearest pixel of x.
struct Upsample {
    View x, y;
    int stride = 2;
    float scale = 1;
};

struct UpsampleBack {
    View dy, dx;
    int stride = 2;
    float scale = 1;
};

// `winners` (u16, optional) gets tap_y * size + tap_x of each window's first largest value.
struct MaxPool {
    View x, y, winners;
    Window window;
};

struct MaxPoolBack {
    View dy, winners, dx;
    Window window;
};

// y = the mean of each window's taps that lie inside x.
struct LocalAverage {
    View x, y;
    Window window;
};

struct LocalAverageBack {
    View dy, dx;
    Window window;
};

// y (either type, [batch, 1, 1, channels]) = each image's mean of x.
struct Average {
    View x, y;
};

// dx = dy (either type) / pixels in an image.
struct AverageBack {
    View dy, dx;
};

// y = x * gate (either type, [batch, 1, 1, channels]). It is its own gradient with respect to x.
struct Scale {
    View x, gate, y;
};

// dgate (either type) = each image's sum of x * dy.
struct ScaleBackGate {
    View x, dy, dgate;
};

// y (f32, [batch, 1, 1, channels]) = one input's share of a weighted shortcut, alike for every image.
struct Share {
    View weights, y;
    Mixing mixing;
    int input = 0;
};

struct ShareBack {
    View weights, dy, dweights;
    Mixing mixing;
    int input = 0;
};

struct GateWeights {
    View squeeze_bias, squeeze, excite_bias, excite;  // squeeze is [hidden][channels], excite [channels][hidden]
};

// hidden = relu(squeeze * means + bias); gate = logistic(excite * hidden + bias). All f32, [batch, 1, 1, width].
struct Gate {
    View means, hidden, gate;
    GateWeights weights;
};

// dhidden is the gradient before the ReLU. `dweights` is absent when the layer is frozen.
struct GateBack {
    View means, hidden, gate, dgate, dhidden, dmeans;
    GateWeights weights, dweights;
};

// y = x * dropout_factor. It is its own gradient.
struct Dropout {
    View x, y, controls;
    float probability = 0;
    int salt = 0;
};

// prediction_gradient everywhere. truths is f32 [batch, 1, 1, capacity * 5]; loss, one f32, gets the total.
struct YoloLoss {
    View logits, truths, dlogits, loss;
    DetectionHead head;
    View class_weights;  // f32, optional
};

// Softmax::gradient for every image, whose label is its first truth's class. The rest is as in YoloLoss.
struct SoftmaxLoss {
    View logits, truths, dlogits, loss;
    Softmax rule;
};

struct SsdMap {
    View logits, dlogits;
    DetectionHead head;
};

// assign_priors over all the maps and ssd_gradient for every prior, times ssd_loss_scale. The rest is as in YoloLoss.
struct SsdLoss {
    std::vector<SsdMap> maps;
    View truths, loss;
};

// y = x over each pixel's 2-norm, by unit_factors. With dy, y is the gradient by x instead.
struct UnitLength {
    View x, dy, y;
};

struct Segment {
    int offset = 0, count = 0;  // one parameter's place in each flat array
    float rate = 1;             // times Controls::rate; 0 for running statistics, which have no gradient
    bool decays = false;
};

// One optimiser step on flat f32 arrays. `energy` is present for AdamW and `average` for a moving average.
//   1. norm (one f32) = the 2-norm of the segments' gradients, times Controls::gradient_scale.
//   2. If that is finite, segments with a rate are updated and then all segments averaged. If not, they stay.
//   3. The segments' gradients become zero, and the back end's packed kernels follow the new parameters.
struct Update {
    View parameters, gradients, velocity, energy, average, controls, norm;
    std::vector<Segment> segments;
    Optimiser optimiser;
};

}  // namespace step

using Work =
    std::variant<step::Convolve, step::ConvolveBackData, step::ConvolveBackKernel, step::BiasBack, step::Moments,
                 step::Normalize, step::NormalizeBackSums, step::NormalizeBack, step::Sum, step::ActivateBack,
                 step::Copy, step::Upsample, step::UpsampleBack, step::MaxPool, step::MaxPoolBack, step::Average,
                 step::AverageBack, step::Scale, step::ScaleBackGate, step::Gate, step::GateBack, step::Dropout,
                 step::UnitLength, step::YoloLoss, step::SsdLoss, step::Update, step::Bend, step::Multiply, step::Remap,
                 step::LocalAverage, step::LocalAverageBack, step::Share, step::ShareBack, step::SoftmaxLoss>;

struct Step {
    Work work;
    int layer = -1;  // the cfg layer it came from
    // Steps of one lane run in order. Lanes may run side by side, as long as each step follows those it waits for.
    // Running the whole list in order is always right.
    int lane = 0;
    std::vector<int> waits_for;  // earlier steps of other lanes
};

}  // namespace dusknet
