// The closed set of ops. Integers named after a parameter index Graph::parameters.
#pragma once
#include <variant>
#include <vector>

#include "graph/input.h"
#include "math/activation.h"
#include "math/head.h"
#include "math/mixing.h"
#include "math/rare_curve.h"
#include "math/remap.h"
#include "math/softmax.h"
#include "math/window.h"

namespace dusknet {

constexpr int no_parameter = -1;

namespace op {

struct Input {
    InputSpec spec;
    std::vector<float> mean, deviation;  // for each channel, if the cfg gives either; a BatchNorm applies them
};

struct Convolution {
    Window window;
    int groups = 1;
    int kernel = no_parameter, bias = no_parameter;
    bool transposed = false;  // the plain one's gradient, as a forward op; the kernel is then constant
};

// The activation belongs to the op, so that training never stores the normalised values.
struct BatchNorm {
    int shift, scale, mean, variance;
    Activation activation;
};

struct Activate {
    Activation activation;
};

struct Bend {
    RareCurve curve;
};

struct Add {};

struct Multiply {};

// Has no input. One value for each image and channel: an input's share of a weighted shortcut.
struct Share {
    int weights;
    Mixing mixing;
    int input;
};

struct Remap {
    Remapping rule;
    bool inverse = false;
};

// Joins its inputs' channels.
struct Concat {};

struct Slice {
    int first_channel;
};

struct Upsample {
    int stride;
    float scale;
};

// Upsample's gradient, as a forward op.
struct SumBlocks {
    int stride;
    float scale;
};

struct LocalAverage {
    Window window;
};

struct MaxPool {
    Window window;
};

// Each image's mean, per channel.
struct Average {
    bool in_float;  // whatever the plan's storage type, as Gate needs
};

// A map times one value for each image and channel.
struct Scale {};

// logistic(excite * relu(squeeze * means + bias) + bias).
struct Gate {
    int squeeze_bias, squeeze, excite_bias, excite;
};

// Divides each pixel's channels by their 2-norm.
struct UnitLength {};

struct Dropout {
    float probability;
};

// Marks its input as a detection layer's logits. Nothing reads its output.
struct Detect {
    DetectionHead head;
    int group = 0;  // SSD's maps of one group share a loss
    int class_weights = no_parameter;
};

// Marks its input as a classifier's logits. Nothing reads its output.
struct Classify {
    Softmax rule;
};

}  // namespace op

using Op =
    std::variant<op::Input, op::Convolution, op::BatchNorm, op::Activate, op::Add, op::Concat, op::Slice, op::Upsample,
                 op::MaxPool, op::Average, op::Scale, op::Gate, op::UnitLength, op::Dropout, op::Detect, op::Bend,
                 op::Multiply, op::Share, op::Remap, op::SumBlocks, op::LocalAverage, op::Classify>;

}  // namespace dusknet
