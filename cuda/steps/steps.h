// Each step of plan/steps.h puts its kernels on a queue.
#pragma once
#include "cuda/runtime/queue.h"
#include "plan/steps.h"

namespace dusknet::cuda {

void enqueue(Queue& queue, const step::Convolve& step);
void enqueue(Queue& queue, const step::ConvolveBackData& step);
void enqueue(Queue& queue, const step::ConvolveBackKernel& step);
void enqueue(Queue& queue, const step::BiasBack& step);
void enqueue(Queue& queue, const step::Moments& step);
// `bias` takes the place of an absent norm. y may be x.
void enqueue(Queue& queue, const step::Normalize& step, const View& bias = {});
void enqueue(Queue& queue, const step::NormalizeBackSums& step);
void enqueue(Queue& queue, const step::NormalizeBack& step);
void enqueue(Queue& queue, const step::Sum& step);  // y may be a
void enqueue(Queue& queue, const step::ActivateBack& step);
void enqueue(Queue& queue, const step::Copy& step);
void enqueue(Queue& queue, const step::Upsample& step);
void enqueue(Queue& queue, const step::UpsampleBack& step);
void enqueue(Queue& queue, const step::MaxPool& step);
void enqueue(Queue& queue, const step::MaxPoolBack& step);
void enqueue(Queue& queue, const step::Average& step);
void enqueue(Queue& queue, const step::AverageBack& step);
void enqueue(Queue& queue, const step::Scale& step);
void enqueue(Queue& queue, const step::ScaleBackGate& step);
void enqueue(Queue& queue, const step::Gate& step);
void enqueue(Queue& queue, const step::GateBack& step);
void enqueue(Queue& queue, const step::Dropout& step);
void enqueue(Queue& queue, const step::YoloLoss& step);
void enqueue(Queue& queue, const step::SsdLoss& step);
void enqueue(Queue& queue, const step::UnitLength& step);
void enqueue(Queue& queue, const step::Bend& step);
void enqueue(Queue& queue, const step::Multiply& step);
void enqueue(Queue& queue, const step::Remap& step);
void enqueue(Queue& queue, const step::LocalAverage& step);
void enqueue(Queue& queue, const step::LocalAverageBack& step);
void enqueue(Queue& queue, const step::Share& step);
void enqueue(Queue& queue, const step::ShareBack& step);
void enqueue(Queue& queue, const step::SoftmaxLoss& step);
void enqueue(Queue& queue, const step::Update& step);

}  // namespace dusknet::cuda
