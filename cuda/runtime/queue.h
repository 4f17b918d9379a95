// Where a step puts its kernels. A program plays every step twice through the same code: a rehearsal, which launches
// nothing and finds out what memory is needed, and the real thing, which is captured into a graph.
#pragma once
#include <map>
#include <span>
#include <string>

#include "cuda/backend.h"
#include "cuda/convolution/packing.h"
#include "cuda/runtime/device.h"

namespace dusknet::cuda {

class Blas;

// What the steps of one program share.
struct Resources {
    Device& device;
    Options options;
    bool checks_hopper = true;  // false in the check itself
    bool updates = false;       // whether a step changes the parameters
    Memory overflow_flag;
    std::map<const void*, PackedKernel> kernels;  // by the address of the f32 values
    std::map<const void*, Memory> tables;         // constants of a step, by the step's address
    std::shared_ptr<Blas> blas;
};

struct Queue {
    Resources& resources;
    cudaStream_t stream = nullptr;  // none in the rehearsal
    std::byte* workspace = nullptr;
    unsigned* counters = nullptr;  // most_split_tiles zeros, which a kernel must leave as zeros
    // Programmatic dependent launch: whether kernels use it, and whether the next follows nothing but one of them.
    bool overlaps = false, follows_kernel = false;
    std::span<const std::byte> next_weights;  // of the lane's next convolution, worth fetching into L2

    // What the step has asked for.
    size_t workspace_bytes = 0;
    std::span<const std::byte> weights;
    std::string description;
    std::optional<ProductShape> shape;

    const Card& card() const { return resources.device.card(); }
    bool is_rehearsal() const { return stream == nullptr; }
    int* overflow_flag(Type type) const { return type == Type::f16 ? as<int>(resources.overflow_flag) : nullptr; }

    // Scratch memory until the step ends. It is null in the rehearsal.
    template <class T>
    T* take(size_t count) {
        const size_t first = workspace_bytes;
        workspace_bytes += round_up(count * sizeof(T), size_t{256});
        return is_rehearsal() ? nullptr : reinterpret_cast<T*>(workspace + first);
    }

    View take_map(Shape shape, Type type) {
        const int pitch = round_up(shape.channels, 8);
        return {take<std::byte>(shape.pixels() * pitch * size_of(type)), shape, pitch, type};
    }
};

}  // namespace dusknet::cuda
