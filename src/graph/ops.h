// The closed set of ops. Integers named after a parameter index Graph::parameters.
#pragma once
#include <variant>

#include "graph/input.h"
#include "math/activation.h"
#include "math/window.h"
#include "math/yolo.h"

namespace dusknet {

constexpr int no_parameter = -1;

namespace op {

struct Input {
    InputSpec spec;
};

struct Convolution {
    Window window;
    int groups = 1;
    int kernel = no_parameter, bias = no_parameter;
};

// The activation belongs to the op, so that training never stores the normalised values.
struct BatchNorm {
    int shift, scale, mean, variance;
    Activation activation;
};

struct Activate {
    Activation activation;
};

struct Add {};

// Joins its inputs' channels.
struct Concat {};

struct Slice {
    int first_channel;
};

struct Upsample {
    int stride;
    float scale;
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

struct Dropout {
    float probability;
};

// Marks its input as a detection layer's logits. Nothing reads its output.
struct Yolo {
    YoloHead head;
};

}  // namespace op

using Op = std::variant<op::Input, op::Convolution, op::BatchNorm, op::Activate, op::Add, op::Concat, op::Slice,
                        op::Upsample, op::MaxPool, op::Average, op::Scale, op::Gate, op::Dropout, op::Yolo>;

}  // namespace dusknet
