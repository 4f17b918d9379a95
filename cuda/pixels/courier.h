#pragma once
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "cuda/runtime/device.h"

namespace dusknet::cuda {

// Takes a batch's frames to the GPU in one copy, on a stream of its own, so that they travel while the batch before is
// computed. The host waits only when it is two batches ahead.
class Courier {
public:
    explicit Courier(Device& device);
    Courier(const Courier&) = delete;
    Courier& operator=(const Courier&) = delete;
    ~Courier();

    // What an item takes up of a parcel.
    static size_t room_for(size_t bytes) { return round_up(bytes, size_t{256}); }

    // Starts a parcel with this much room. Work asked of the device from now on may no longer read the one before.
    void open(size_t bytes);

    // Says where the item will be on the GPU. It must stay where it is until send().
    const void* add(const void* host, size_t bytes);
    template <class T>
    const T* add(const std::vector<T>& items) {
        return static_cast<const T*>(add(items.data(), items.size() * sizeof(T)));
    }

    // Work asked of the device after this finds the items there.
    void send();

private:
    struct Parcel {
        Memory pinned, delivered;
        size_t capacity = 0;
        Event arrived = make_event(), finished = make_event();
    };
    struct Chunk {
        const std::byte* from;
        size_t offset, bytes;
    };

    Device& device_;
    cudaStream_t main_stream_;  // asking for it selects the device, on which the rest is then made
    Stream stream_ = make_stream();
    std::array<Parcel, 2> parcels_;
    int current_ = 0;
    size_t used_ = 0;
    std::vector<Chunk> chunks_;
};

}  // namespace dusknet::cuda
