#pragma once
#include <cuda_runtime_api.h>

#include "plan/renderer.h"

namespace dusknet::cuda {

// One world in device memory, and room for its shot.
struct RenderJob {
    Optics optics;
    const scene::Solid* solids = nullptr;
    int solid_count = 0;
    scene::Planes planes;  // zeroed
    uint8_t *rgb = nullptr, *people = nullptr;
    float* depth = nullptr;
};

void render_world(const RenderJob& job, cudaStream_t stream);

}  // namespace dusknet::cuda
