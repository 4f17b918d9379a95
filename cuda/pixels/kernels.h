// Each takes a list twice: the host's copy sizes the grids, and the kernels read the device's.
#pragma once
#include <cuda_runtime_api.h>

#include <span>

#include "math/pixels/stroke.h"
#include "plan/pixels/depth_job.h"

namespace dusknet::cuda {

// Four launches, however many frames there are.
void fill_depth(std::span<const pixels::DepthJob> jobs, const pixels::DepthJob* on_device, cudaStream_t stream);

// One launch.
void paint(std::span<const pixels::Stroke> strokes, const pixels::Stroke* on_device, cudaStream_t stream);

}  // namespace dusknet::cuda
