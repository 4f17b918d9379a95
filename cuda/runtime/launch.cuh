#pragma once
#include <cuda_runtime.h>

#include <cstdint>

#include "core/host_device.h"
#include "cuda/runtime/device.h"

#define DUSK_DEVICE __device__ __forceinline__

namespace dusknet::cuda {

struct Launch {
    dim3 grid, block;
    cudaStream_t stream = nullptr;
    int shared_bytes = 0;
    int cluster = 1;       // blocks along x; Hopper only
    bool overlap = false;  // may start before the previous kernel ends; see queue.cuh
};

// One thread for each of `count` items, numbered by thread_index(). The last block may have spare threads.
inline Launch threads_for(int64_t count, cudaStream_t stream, int block = 256) {
    return {static_cast<unsigned>(divide_up<int64_t>(count, block)), static_cast<unsigned>(block), stream};
}

DUSK_DEVICE int64_t thread_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// An empty grid does nothing.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Launch& how, const Arguments&... arguments) {
    if (how.grid.x == 0 || how.grid.y == 0 || how.grid.z == 0) return;
    if (how.shared_bytes > 32 * 1024)
        check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, how.shared_bytes),
              "reserving shared memory");
    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config{how.grid, how.block, static_cast<size_t>(how.shared_bytes), how.stream, attributes, 0};
    if (how.overlap) {
        attributes[config.numAttrs].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[config.numAttrs++].val.programmaticStreamSerializationAllowed = 1;
    }
    if (how.cluster > 1) {
        attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
        attributes[config.numAttrs++].val.clusterDim = {static_cast<unsigned>(how.cluster), 1, 1};
    }
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace dusknet::cuda
