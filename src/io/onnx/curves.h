// The activations of src/math, in ONNX's operators.
#pragma once
#include "io/onnx/writer.h"
#include "math/activation.h"
#include "math/rare_curve.h"

namespace dusknet::onnx {

Tensor activate(Writer& to, Activation activation, const Tensor& x);
Tensor bend(Writer& to, RareCurve curve, const Tensor& x);

}  // namespace dusknet::onnx
