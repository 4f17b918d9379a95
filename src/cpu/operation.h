#pragma once
#include <functional>
#include <string>

#include "cpu/team.h"
#include "plan/steps.h"

namespace dusknet::cpu {

// A step made ready to run.
struct Operation {
    std::function<void()> run;
    std::function<void()> pack;  // if it keeps parameters in a layout of its own
    std::string description;
};

// convolution.cpp
Operation prepare(const step::Convolve& step, Team& team);
Operation prepare(const step::ConvolveBackData& step, Team& team);
// kernel_gradient.cpp
Operation prepare(const step::ConvolveBackKernel& step, Team& team);
// sums.cpp
Operation prepare(const step::Moments& step, Team& team);
Operation prepare(const step::NormalizeBackSums& step, Team& team);
Operation prepare(const step::BiasBack& step, Team& team);
Operation prepare(const step::Average& step, Team& team);
Operation prepare(const step::ScaleBackGate& step, Team& team);
// elementwise.cpp
Operation prepare(const step::Normalize& step, Team& team);
Operation prepare(const step::NormalizeBack& step, Team& team);
Operation prepare(const step::Sum& step, Team& team);
Operation prepare(const step::ActivateBack& step, Team& team);
Operation prepare(const step::Copy& step, Team& team);
Operation prepare(const step::Scale& step, Team& team);
Operation prepare(const step::AverageBack& step, Team& team);
Operation prepare(const step::Dropout& step, Team& team);
// bend.cpp
Operation prepare(const step::Bend& step, Team& team);
Operation prepare(const step::Multiply& step, Team& team);
// share.cpp
Operation prepare(const step::Share& step, Team& team);
Operation prepare(const step::ShareBack& step, Team& team);
// resample.cpp
Operation prepare(const step::Remap& step, Team& team);
Operation prepare(const step::LocalAverage& step, Team& team);
Operation prepare(const step::LocalAverageBack& step, Team& team);
Operation prepare(const step::Upsample& step, Team& team);
Operation prepare(const step::UpsampleBack& step, Team& team);
Operation prepare(const step::MaxPool& step, Team& team);
Operation prepare(const step::MaxPoolBack& step, Team& team);
// gate.cpp
Operation prepare(const step::Gate& step, Team& team);
Operation prepare(const step::GateBack& step, Team& team);
// yolo_loss.cpp
Operation prepare(const step::YoloLoss& step, Team& team);
// softmax_loss.cpp
Operation prepare(const step::SoftmaxLoss& step, Team& team);
// ssd_loss.cpp
Operation prepare(const step::SsdLoss& step, Team& team);
// unit_length.cpp
Operation prepare(const step::UnitLength& step, Team& team);
// update.cpp
Operation prepare(const step::Update& step, Team& team);

}  // namespace dusknet::cpu
