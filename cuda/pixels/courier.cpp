#include "cuda/pixels/courier.h"

#include <algorithm>
#include <cstring>

#include "core/parallel.h"

namespace dusknet::cuda {

Courier::Courier(Device& device) : device_(device), main_stream_(device.stream()) {}

Courier::~Courier() { cudaStreamSynchronize(stream_.get()); }

void Courier::open(size_t bytes) {
    record(parcels_[current_].finished, device_.stream());
    current_ = 1 - current_;
    Parcel& parcel = parcels_[current_];
    check(cudaEventSynchronize(parcel.arrived.get()), "uploading frames");
    if (bytes > parcel.capacity) {
        parcel.pinned = parcel.delivered = nullptr;
        parcel.capacity = 0;
        const size_t capacity = bytes + bytes / 4;  // mosaics make batches differ, and growing waits for the device
        parcel.pinned = allocate_pinned(capacity);
        parcel.delivered = device_.allocate(capacity);
        parcel.capacity = capacity;
    }
    used_ = 0;
    chunks_.clear();
}

const void* Courier::add(const void* host, size_t bytes) {
    constexpr size_t chunk_bytes = size_t{256} << 10;
    const size_t offset = used_;
    for (size_t done = 0; done < bytes; done += chunk_bytes)
        chunks_.push_back(
            {static_cast<const std::byte*>(host) + done, offset + done, std::min(chunk_bytes, bytes - done)});
    used_ += room_for(bytes);
    return parcels_[current_].delivered.get() + offset;
}

void Courier::send() {
    const Parcel& parcel = parcels_[current_];
    parallel_for(std::ssize(chunks_), [&](int64_t i) {
        std::memcpy(parcel.pinned.get() + chunks_[i].offset, chunks_[i].from, chunks_[i].bytes);
    });
    wait(stream_.get(), parcel.finished);
    check(cudaMemcpyAsync(parcel.delivered.get(), parcel.pinned.get(), used_, cudaMemcpyHostToDevice, stream_.get()),
          "uploading frames");
    record(parcel.arrived, stream_.get());
    wait(main_stream_, parcel.arrived);
}

}  // namespace dusknet::cuda
