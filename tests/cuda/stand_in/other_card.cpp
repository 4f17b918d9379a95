// Preloaded in front of the CUDA runtime, it makes the card look older or faulty:
//   CARD_CAPABILITY=75   the capability that it reports
//   CARD_FAULT=refuse    Hopper's convolutions fail to launch
//   CARD_FAULT=skip      they launch, and write nothing
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

void disguise(cudaDeviceAttr which, int& value) {
    const char* capability = std::getenv("CARD_CAPABILITY");
    if (capability == nullptr) return;
    if (which == cudaDevAttrComputeCapabilityMajor) value = std::stoi(capability) / 10;
    if (which == cudaDevAttrComputeCapabilityMinor) value = std::stoi(capability) % 10;
}

}  // namespace

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
    const cudaError_t status = REAL(cudaDeviceGetAttribute)(value, attr, device);
    disguise(attr, *value);
    return status;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
    const cudaError_t status = REAL(cudaGetDeviceProperties)(prop, device);
    disguise(cudaDevAttrComputeCapabilityMajor, prop->major);
    disguise(cudaDevAttrComputeCapabilityMinor, prop->minor);
    return status;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
    const char* fault = std::getenv("CARD_FAULT");
    const bool is_hopper_kernel = config->dynamicSmemBytes > 96 << 10;  // no other has a ring so large
    if (fault == nullptr || !is_hopper_kernel) return REAL(cudaLaunchKernelExC)(config, func, args);
    return std::string(fault) == "refuse" ? cudaErrorLaunchOutOfResources : cudaSuccess;
}
