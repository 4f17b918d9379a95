// The forward pass of a network's first convolution, which has at most four channels.
//
// Method     One mma takes four taps of four channels. Lane l holds tap l % 4, so an 8-byte load through L1 is its
// whole
//            share of a row, and the input never passes through shared memory. The weights wait there, already in the
//            lanes' order, while a block works through many tiles.
// Checked    By the parity cases (tests/cuda/parity_test.cpp).
#include "cuda/ampere/ptx.cuh"
#include "cuda/convolution/epilogue.cuh"
#include "cuda/runtime/queue.cuh"

namespace dusknet::cuda {
namespace {

constexpr int threads = 128, warps = threads / 32, slabs = 2, rows = 16 * slabs * warps, columns = 32;
constexpr int blocks = blocks_per_multiprocessor({Engine::stem, rows, columns});
constexpr int together = 3;  // slices whose loads are in flight at once: a whole 3 x 3 window

// Four taps.
struct Slice {
    uint2 weights[columns / 8][32];
    int2 offsets[4];
};

// The first four channels, with zeros in place of the padding.
DUSK_DEVICE uint2 load_channels(const uint16_t* first, int channels) {
    const uint64_t bits = *reinterpret_cast<const uint64_t*>(first) & ~uint64_t{0} >> (64 - 16 * channels);
    return {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
}

DUSK_DEVICE void fill_slices(const Product& product, const Assignment& job, Slice* slices, int count) {
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, filter = job.column + 8 * warp + lane / 4;
    static_assert(columns == 8 * warps);
    for (int slice = 0; slice < count; ++slice) {
        const int tap = 4 * slice + lane % 4;
        const bool is_real = tap < product.layout.taps;
        const uint16_t* weights = product.weights + (filter * product.layout.taps + tap) * product.layout.pitch();
        slices[slice].weights[warp][lane] =
            is_real && filter < product.columns ? load_channels(weights, product.channels) : uint2{};
        if (threadIdx.x < 4)
            slices[slice].offsets[lane] = {tap % product.x.size * product.x.dilation,
                                           is_real ? tap / product.x.size * product.y.dilation : INT_MIN / 4};
    }
    __syncthreads();
}

template <Type T>
DUSK_DEVICE void multiply_tile(const Product& product, const RowTile& tile, const Slice* slices, int count,
                               float (&sums)[slabs][columns / 2]) {
    const View& map = product.gathered;
    const int lane = threadIdx.x % 32;
    Position corners[2 * slabs];
    DUSK_UNROLL
    for (int i = 0; i < 2 * slabs; ++i) {
        const int row = tile.first + threadIdx.x / 32 * 16 * slabs + 8 * i + lane / 4;
        const Position at = product.grid.position(min(row, tile.end - 1));
        corners[i] = {at.image, product.y.start(at.y), product.x.start(at.x)};
    }
#pragma unroll 1
    for (int first = 0; first < count; first += together) {
        uint2 pixels[together][2 * slabs] = {};
        DUSK_UNROLL
        for (int slice = 0; slice < together; ++slice) {
            const int2 offset = slices[first + slice].offsets[lane % 4];
            DUSK_UNROLL
            for (int i = 0; i < 2 * slabs; ++i) {
                const int y = corners[i].y + offset.y, x = corners[i].x + offset.x;
                if (contains(map.shape, y, x))
                    pixels[slice][i] =
                        load_channels(map.at<uint16_t>(pixel_at(map.shape, corners[i].image, y, x)), product.channels);
            }
        }
        DUSK_UNROLL
        for (int slice = 0; slice < together; ++slice) {
            DUSK_UNROLL
            for (int j = 0; j < columns / 8; ++j) {
                const uint2 weights = slices[first + slice].weights[j][lane];
                DUSK_UNROLL
                for (int slab = 0; slab < slabs; ++slab) {
                    const uint2 upper = pixels[slice][2 * slab], lower = pixels[slice][2 * slab + 1];
                    mma<T>(&sums[slab][4 * j], {upper.x, lower.x, upper.y, lower.y}, weights.x, weights.y);
                }
            }
        }
    }
}

__global__ void __launch_bounds__(threads, blocks)
    stem_product(const __grid_constant__ Product product, int slice_count) {
    using Finisher = Epilogue<Pass::forward, slabs, columns, warps>;
    __shared__ Finisher::Memory memory;
    extern __shared__ Slice slices[];
    const Assignment job = product.assignment(blockIdx.x, columns);
    const int warp = threadIdx.x / 32;
    Finisher epilogue(product, job, memory, warp, {0, 1});
    prefetch_next_weights(product, threadIdx.x, threads);
    epilogue.load_constants();
    fill_slices(product, job, slices, slice_count);
    for (int index = job.worker; index < product.row_tiles; index += product.workers) {
        const RowTile tile{index * rows, product.rows};
        float sums[slabs][columns / 2] = {};
        if (product.gathered.type == Type::f16)
            multiply_tile<Type::f16>(product, tile, slices, slice_count, sums);
        else
            multiply_tile<Type::bf16>(product, tile, slices, slice_count, sums);
        epilogue.begin(tile, warp * 16 * slabs, 16);
        epilogue.finish(sums);
    }
    epilogue.leave_partial_sums(job.worker);
}

}  // namespace

void multiply_stem(Queue& queue, const Product& product) {
    const int slices = round_up(divide_up(product.layout.taps, 4), together);
    launch(stem_product, queue,
           {static_cast<unsigned>(product.blocks()), threads, nullptr, slices * static_cast<int>(sizeof(Slice))},
           product, slices);
}

}  // namespace dusknet::cuda
