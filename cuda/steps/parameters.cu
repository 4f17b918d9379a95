// Everything that moves between the f32 parameters and their 16-bit copies, the optimiser included.
#include <vector>

#include "cuda/steps/steps.h"
#include "cuda/steps/sums.cuh"

namespace dusknet::cuda {
namespace {

// A thread takes four neighbouring values; parameters start on 64 bytes and can be read up to the next 64.
struct alignas(16) Four {
    float values[4];
};

DUSK_DEVICE Four load_four(const float* array, int first) { return *reinterpret_cast<const Four*>(array + first); }

DUSK_DEVICE void store_four(float* array, int first, const Four& four, int real) {
    if (real >= 4) {
        *reinterpret_cast<Four*>(array + first) = four;
        return;
    }
    DUSK_UNROLL
    for (int i = 0; i < 3; ++i)
        if (i < real) array[first + i] = four.values[i];
}

struct PackedCopy {
    uint16_t* data = nullptr;
    KernelLayout layout;
    Type type = Type::f16;
    int* overflow = nullptr;

    PackedCopy() = default;
    PackedCopy(const Queue& queue, const PackedKernel& kernel)
        : data(as<uint16_t>(kernel.memory)),
          layout(kernel.layout),
          type(kernel.type),
          overflow(queue.overflow_flag(kernel.type)) {}

    DUSK_DEVICE void store(int first, const Four& four, int real) const {
        const uint2 bits{pack(four.values[0], four.values[1], type), pack(four.values[2], four.values[3], type)};
        note_overflow(overflow, {bits.x, bits.y, 0, 0}, real);
        if (layout.is_as_master()) {
            *reinterpret_cast<uint2*>(data + first) = bits;
            return;
        }
#pragma unroll 1
        for (int i = 0; i < min(real, 4); ++i)
            data[layout.packed_index(first + i)] = (i < 2 ? bits.x : bits.y) >> i % 2 * 16;
    }
};

// The update works through the segments in pieces, one block to each.
constexpr int piece_values = 4 * 256 * 4;

struct Target {
    step::Segment segment;
    PackedCopy packed;
};

struct Piece {
    int target, first;
};

struct Pieces {
    const Target* targets;
    const Piece* pieces;
    int count;
};

// The update is rehearsed after the convolutions, so their packed kernels are known.
Pieces cut_into_pieces(Queue& queue, const step::Update& step) {
    std::vector<Target> targets;
    std::vector<Piece> pieces;
    for (const step::Segment& segment : step.segments) {
        for (int first = 0; first < segment.count; first += piece_values)
            pieces.push_back({static_cast<int>(targets.size()), first});
        const auto kernel = queue.resources.kernels.find(step.parameters.at<float>() + segment.offset);
        targets.push_back(
            {segment, kernel == queue.resources.kernels.end() ? PackedCopy() : PackedCopy(queue, kernel->second)});
    }
    const size_t target_bytes = targets.size() * sizeof(Target), piece_bytes = pieces.size() * sizeof(Piece);
    Memory& table = queue.resources.tables[&step];
    if (queue.is_rehearsal()) {
        Device& device = queue.resources.device;
        table = device.allocate(target_bytes + piece_bytes);
        device.upload(table.get(), targets.data(), target_bytes);
        device.upload(table.get() + target_bytes, pieces.data(), piece_bytes);
    }
    return {as<Target>(table), reinterpret_cast<Piece*>(table.get() + target_bytes), static_cast<int>(pieces.size())};
}

__global__ void __launch_bounds__(256) sum_squares(Pieces pieces, const float* gradients, Partials partials) {
    follow_previous_kernel();
    float sum = 0;
    for (int index = blockIdx.x; index < pieces.count; index += gridDim.x) {
        const Piece piece = pieces.pieces[index];
        const step::Segment segment = pieces.targets[piece.target].segment;
        DUSK_UNROLL
        for (int ahead = 0; ahead < piece_values; ahead += 4 * 256) {
            const int first = piece.first + ahead + 4 * threadIdx.x, real = segment.count - first;
            const Four four = real > 0 ? load_four(gradients, segment.offset + first) : Four{};
            DUSK_UNROLL
            for (int i = 0; i < 4; ++i) sum += i < real ? four.values[i] * four.values[i] : 0;
        }
    }
    sum = sum_of_lanes<256>(sum);
    if (threadIdx.x == 0) partials.at(blockIdx.x, 0) = {sum, 0};
}

struct Arrays {
    float *parameters, *gradients, *velocity, *energy, *average;
    const float* norm;
    const Controls* controls;
};

__global__ void __launch_bounds__(256) improve(Pieces pieces, Arrays arrays, Optimiser optimiser) {
    follow_previous_kernel();
    // Backwards, to begin with the gradients that sum_squares has left in L2.
    const Piece piece = pieces.pieces[pieces.count - 1 - blockIdx.x];
    const Target target = pieces.targets[piece.target];
    const Controls controls = *arrays.controls;
    const float norm = *arrays.norm, factor = gradient_factor(optimiser, controls, norm);
    const float rate = controls.rate * target.segment.rate, decay = target.segment.decays ? optimiser.decay : 0;
    const bool learns = isfinite(norm) && target.segment.rate != 0;
    const bool averages = isfinite(norm) && arrays.average != nullptr, is_adamw = optimiser.method == Method::adamw;
    const int end = min(piece.first + piece_values, target.segment.count);
#pragma unroll 1
    for (int first = piece.first + 4 * threadIdx.x; first < end; first += 4 * 256) {
        const int at = target.segment.offset + first, real = end - first;
        Four weights = load_four(arrays.parameters, at), average = averages ? load_four(arrays.average, at) : Four{};
        if (learns) {
            const Four gradients = load_four(arrays.gradients, at);
            Four velocity = load_four(arrays.velocity, at), energy = is_adamw ? load_four(arrays.energy, at) : Four{};
            DUSK_UNROLL
            for (int i = 0; i < 4; ++i) {
                const float gradient = gradients.values[i] * factor;
                if (is_adamw)
                    adamw_step(optimiser, controls, rate, decay, gradient, weights.values[i], velocity.values[i],
                               energy.values[i]);
                else
                    sgd_step(optimiser, rate, decay, gradient, weights.values[i], velocity.values[i]);
            }
            store_four(arrays.parameters, at, weights, real);
            store_four(arrays.velocity, at, velocity, real);
            if (is_adamw) store_four(arrays.energy, at, energy, real);
            if (target.packed.data != nullptr) target.packed.store(first, weights, real);
        }
        if (averages) {
            DUSK_UNROLL
            for (int i = 0; i < 4; ++i) average_step(controls, weights.values[i], average.values[i]);
            store_four(arrays.average, at, average, real);
        }
        store_four(arrays.gradients, at, {}, real);
    }
}

// blockDim.y threads share the parts of one value.
__global__ void __launch_bounds__(256)
    add_parts(const float* partials, int parts, KernelLayout layout, float* dkernel) {
    follow_previous_kernel();
    __shared__ float sums[256];
    const auto i = static_cast<int>(thread_index());
    const bool is_real = i < layout.master_count(), writes = is_real && threadIdx.y == 0;
    float sum = writes ? dkernel[i] : 0;
    if (is_real) {
        const float* value = partials + layout.packed_index(i);
#pragma unroll 8
        for (int part = threadIdx.y; part < parts; part += blockDim.y)
            sum += value[int64_t{part} * layout.packed_count()];
    }
    sums[sweep_thread()] = sum;
    __syncthreads();
    if (!writes) return;
    for (unsigned other = 1; other < blockDim.y; ++other) sum += sums[other * blockDim.x + threadIdx.x];
    dkernel[i] = sum;
}

}  // namespace

void pack(Queue& queue, const PackedKernel& kernel) {
    const PackedCopy copy(queue, kernel);
    const float* master = kernel.master;
    const int count = kernel.layout.master_count();
    for_each_index(queue, divide_up(count, 4),
                   [=] __device__(int i) { copy.store(4 * i, load_four(master, 4 * i), count - 4 * i); });
}

const uint16_t* gate_kernel(Queue& queue, const PackedKernel& kernel, const View& gate) {
    const Shape shape{gate.shape.batch, 1, kernel.layout.filters(), kernel.layout.channels()};
    const View plain{kernel.memory.get(), shape, kernel.layout.pitch(), kernel.type};
    const View gated = queue.take_map(shape, kernel.type);
    const Divisor filters(shape.width);
    int* overflow = queue.overflow_flag(kernel.type);
    for_each_eight(queue, shape, [=] __device__(int row, int channel) {
        const auto [image, filter] = filters.divide(row);
        Eight weights = load_eight(plain, filter, channel);
        const Eight factors = load_eight(gate, image, channel);
        DUSK_UNROLL
        for (int i = 0; i < 8; ++i)
            weights[i] *= channel + i < shape.channels ? factors[i] : 0;  // the padding stays zero
        store_eight(gated, row, channel, weights, overflow);
    });
    return gated.at<uint16_t>();
}

void add_kernel_gradients(Queue& queue, const float* partials, int parts, const KernelLayout& layout, float* dkernel) {
    const int sharers = std::min(16U, std::bit_ceil(static_cast<unsigned>(divide_up(parts, 16))));
    const dim3 block(256 / sharers, sharers);
    launch(add_parts, queue, overlapping(divide_up<int>(layout.master_count(), block.x), block), partials, parts,
           layout, dkernel);
}

void enqueue(Queue& queue, const step::Update& step) {
    const Pieces pieces = cut_into_pieces(queue, step);
    float* norm = step.norm.at<float>();
    const Arrays arrays{step.parameters.at<float>(), step.gradients.at<float>(), step.velocity.at<float>(),
                        step.energy.at<float>(),     step.average.at<float>(),   norm,
                        step.controls.at<Controls>()};
    const Partials partials(queue, 1, std::clamp(pieces.count, 1, 8 * queue.card().multiprocessors), 1);
    launch(sum_squares, queue, overlapping(partials.rows, 256), pieces, arrays.gradients, partials);
    const Controls* controls = arrays.controls;
    finish_sums(queue, partials, [=] __device__(int /*section*/, int /*channel*/, double sum, double /*unused*/) {
        *norm = sqrtf(static_cast<float>(sum)) * controls->gradient_scale;
    });
    launch(improve, queue, overlapping(pieces.count, 256), pieces, arrays, step.optimiser);
}

}  // namespace dusknet::cuda
