// One GPU: its memory, and the stream that orders everything asked of its back end.
#pragma once
#include <cuda_runtime_api.h>

#include <array>
#include <memory>

#include "cuda/runtime/card.h"
#include "plan/backend.h"

namespace dusknet::cuda {

// Throws an Error that reads "the GPU failed while <doing>: <reason>".
void check(cudaError_t status, const char* doing);

using Stream = std::shared_ptr<CUstream_st>;
using Event = std::shared_ptr<CUevent_st>;

Stream make_stream(int priority = 0);  // lower numbers run first
Event make_event(unsigned flags = cudaEventDisableTiming);
void record(const Event& event, cudaStream_t stream);
void wait(cudaStream_t stream, const Event& event);

template <class T>
T* as(const Memory& memory) {
    return reinterpret_cast<T*>(memory.get());
}

// Page-locked host memory, which cudaMemcpyAsync copies without waiting and kernels can address.
Memory allocate_pinned(size_t bytes);

class Device {
public:
    explicit Device(int index);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device();

    int index() const { return index_; }
    const Card& card() const { return card_; }
    int attribute(cudaDeviceAttr which) const;
    // Also makes this GPU the calling thread's current one.
    cudaStream_t stream() const;
    void synchronise() const;

    // These are Backend's, and keep its contract.
    Memory allocate(size_t bytes);
    size_t peak_bytes() const { return peak_bytes_; }
    void clear(void* device, size_t bytes) const;
    void upload(void* device, const void* host, size_t bytes);
    void download(void* host, const void* device, size_t bytes) const;
    double milliseconds(const std::function<void()>& work) const;

private:
    // Uploads pass through a ring of pinned blocks, so the host waits only when it is a whole ring ahead.
    struct Staging {
        static constexpr size_t bytes = size_t{4} << 20;
        Memory memory;
        Event drained;
    };

    int index_;
    Card card_;
    Stream stream_;
    std::array<Staging, 4> staging_;
    size_t staging_block_ = 0, staged_bytes_ = 0;
    size_t held_bytes_ = 0, peak_bytes_ = 0;
};

}  // namespace dusknet::cuda
