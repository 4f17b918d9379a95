#include "io/onnx/curves.h"

namespace dusknet::onnx {
namespace {

Tensor clip(Writer& to, const Tensor& x, float low, float high) {
    return to.node("Clip", {x, to.scalar(low), to.scalar(high)});
}

Tensor three_lines(Writer& to, const Tensor& x, float low, float high, float within, float beyond) {
    return to.node("Add", {to.times(clip(to, x, low, high), within - beyond), to.times(x, beyond)});
}

Tensor stair(Writer& to, const Tensor& x) {
    const Tensor level = to.node("Floor", {to.times(x, 0.5F)});
    const Tensor rise = to.plus(to.node("Add", {x, to.times(level, -2)}), -1);
    return to.node("Add", {level, to.node("Relu", {rise})});
}

Tensor gelu(Writer& to, const Tensor& x) {
    const Tensor factor = to.plus(to.times(to.node("Mul", {x, x}), 0.035677F), 0.797885F);
    const Tensor tanh = to.node("Tanh", {to.node("Mul", {x, factor})});
    return to.node("Mul", {x, to.times(to.plus(tanh, 1), 0.5F)});
}

}  // namespace

Tensor activate(Writer& to, Activation activation, const Tensor& x) {
    switch (activation.curve) {
        case Curve::logistic: return to.node("Sigmoid", {x});
        case Curve::swish: return to.node("Mul", {x, to.node("Sigmoid", {x})});
        case Curve::mish: return to.node("Mul", {x, to.node("Tanh", {to.node("Softplus", {x})})});
        case Curve::rectifier: break;
    }
    if (activation.is_linear()) return x;
    if (activation.slope == 0) return to.node("Relu", {x});
    return to.node("LeakyRelu", {x}, {real_attribute("alpha", activation.slope)});
}

Tensor bend(Writer& to, RareCurve curve, const Tensor& x) {
    switch (curve) {
        case RareCurve::relu6: return clip(to, x, 0, 6);
        case RareCurve::hardtan: return clip(to, x, -1, 1);
        case RareCurve::lhtan: return three_lines(to, x, 0, 1, 1, 0.001F);
        case RareCurve::plse: return to.plus(three_lines(to, x, -4, 4, 0.125F, 0.01F), 0.5F);
        case RareCurve::ramp: return to.times(activate(to, {Curve::rectifier, 0.1F / 1.1F}, x), 1.1F);
        case RareCurve::stair: return stair(to, x);
        case RareCurve::hard_mish: return to.node("Mul", {x, clip(to, to.plus(to.times(x, 0.5F), 1), 0, 1)});
        case RareCurve::tanh: return to.node("Tanh", {x});
        case RareCurve::loggy: return to.node("Tanh", {to.times(x, 0.5F)});
        case RareCurve::elu: return to.node("Elu", {x});
        case RareCurve::selu: return to.times(to.node("Elu", {x}, {real_attribute("alpha", 1.6732F)}), 1.0507F);
        case RareCurve::gelu: break;
    }
    return gelu(to, x);
}

}  // namespace dusknet::onnx
