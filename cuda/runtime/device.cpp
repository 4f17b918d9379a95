#include "cuda/runtime/device.h"

#include <algorithm>
#include <cstring>

#include "core/memory.h"

namespace dusknet::cuda {

void check(cudaError_t status, const char* doing) {
    if (status == cudaSuccess) return;
    cudaGetLastError();
    fail("the GPU failed while {}: {}", doing, cudaGetErrorString(status));
}

Stream make_stream(int priority) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority), "making a stream");
    return {stream, cudaStreamDestroy};
}

Event make_event(unsigned flags) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags), "making an event");
    return {event, cudaEventDestroy};
}

void record(const Event& event, cudaStream_t stream) {
    check(cudaEventRecord(event.get(), stream), "recording an event");
}

void wait(cudaStream_t stream, const Event& event) {
    check(cudaStreamWaitEvent(stream, event.get()), "waiting for an event");
}

Memory allocate_pinned(size_t bytes) {
    void* data = nullptr;
    check(cudaMallocHost(&data, std::max<size_t>(bytes, 1)), "pinning host memory");
    return {static_cast<std::byte*>(data), cudaFreeHost};
}

Device::Device(int index) : index_(index) {
    int count = 0;
    check(cudaGetDeviceCount(&count), "starting");
    if (index < 0 || index >= count)
        fail("there is no GPU {}: this machine has {}, numbered from 0; choose one with -i", index, count);
    check(cudaSetDevice(index), "starting");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "starting");
    card_ = {properties.name, properties.major * 10 + properties.minor, properties.multiProcessorCount,
             static_cast<int>(properties.sharedMemPerBlockOptin), properties.l2CacheSize};
    stream_ = make_stream();
}

Device::~Device() { cudaStreamSynchronize(stream_.get()); }

int Device::attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, index_), "describing itself");
    return value;
}

cudaStream_t Device::stream() const {
    check(cudaSetDevice(index_), "being selected");
    return stream_.get();
}

void Device::synchronise() const { check(cudaStreamSynchronize(stream()), "running"); }

Memory Device::allocate(size_t bytes) {
    check(cudaSetDevice(index_), "being selected");
    void* data = nullptr;
    const cudaError_t status = cudaMalloc(&data, std::max<size_t>(bytes, 1));
    if (status == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        size_t available = 0, total = 0;
        cudaMemGetInfo(&available, &total);
        throw OutOfMemory(fmt::format(
            "GPU {} is out of memory: {} MiB more are needed beside the {} MiB in use, and {} of its {} MiB are free",
            index_, divide_up(bytes, size_t{1} << 20), held_bytes_ >> 20, available >> 20, total >> 20));
    }
    check(status, "allocating memory");
    held_bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, held_bytes_);
    return {static_cast<std::byte*>(data), [this, bytes](std::byte* held) {
                cudaStreamSynchronize(stream_.get());
                cudaFree(held);
                held_bytes_ -= bytes;
            }};
}

void Device::clear(void* device, size_t bytes) const {
    check(cudaMemsetAsync(device, 0, bytes, stream()), "clearing memory");
}

void Device::upload(void* device, const void* host, size_t bytes) {
    cudaStream_t queue = stream();
    for (size_t done = 0; done < bytes;) {
        if (staged_bytes_ == Staging::bytes) {
            record(staging_[staging_block_].drained, queue);
            staging_block_ = (staging_block_ + 1) % staging_.size();
            staged_bytes_ = 0;
            if (const Event& drained = staging_[staging_block_].drained)
                check(cudaEventSynchronize(drained.get()), "uploading");
        }
        Staging& block = staging_[staging_block_];
        if (!block.memory) block = {allocate_pinned(Staging::bytes), make_event()};
        const size_t piece = std::min(bytes - done, Staging::bytes - staged_bytes_);
        std::byte* staged = block.memory.get() + staged_bytes_;
        std::memcpy(staged, static_cast<const std::byte*>(host) + done, piece);
        check(cudaMemcpyAsync(static_cast<std::byte*>(device) + done, staged, piece, cudaMemcpyHostToDevice, queue),
              "uploading");
        staged_bytes_ += round_up(piece, size_t{256});
        done += piece;
    }
}

void Device::download(void* host, const void* device, size_t bytes) const {
    check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream()), "downloading");
    synchronise();
}

double Device::milliseconds(const std::function<void()>& work) const {
    cudaStream_t queue = stream();
    const Event start = make_event(cudaEventDefault), end = make_event(cudaEventDefault);
    record(start, queue);
    work();
    record(end, queue);
    check(cudaEventSynchronize(end.get()), "running");
    float elapsed = 0;
    check(cudaEventElapsedTime(&elapsed, start.get(), end.get()), "timing");
    return elapsed;
}

}  // namespace dusknet::cuda
