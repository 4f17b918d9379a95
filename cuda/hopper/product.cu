// The three passes of convolution on TMA and wgmma, for sm_90a.
//
// Computes   a Product (convolution/product.h) of one bundle, in f16 or bf16 with f32 sums.
// Method     Two warps feed a ring in shared memory through TMA, whose im2col mode gathers the windows. One or two
//            warpgroups, which take over their warpgroup's registers, multiply. A block keeps to one column of tiles
//            and works down it, so the ring refills during an epilogue. All but the widest tile run two blocks to a
//            multiprocessor: one multiplies while the other finishes, whether it is of this kernel, the next one or
//            another lane's.
// Latency    A block sets up and fetches its first weights before the previous kernel has ended. A cluster may split a
//            long sum; each of its blocks then collects and finishes a share of the tile's columns.
// Checked    By the parity cases, with every tile forced in turn, and against mma.sync on first use (self_check.cpp).
#include "cuda/convolution/epilogue.cuh"
#include "cuda/hopper/maps.h"
#include "cuda/hopper/ptx.cuh"
#include "cuda/runtime/queue.cuh"

namespace dusknet::cuda {
namespace {

constexpr int box_bytes = 64 * 128;  // 64 lines of 64 values
constexpr int most_stages = 8;

template <int Rows, int Columns>
struct Size {
    static constexpr int rows = Rows, columns = Columns;
    static constexpr int groups = Columns == 256 ? 2 : 1, slabs = Rows / 64 / groups;  // of 64 rows, in a warpgroup
    static constexpr int multipliers = 128 * groups, threads = multipliers + 128;
    static constexpr int blocks = blocks_per_multiprocessor({Engine::hopper, Rows, Columns});
    static constexpr int ring_bytes = groups * 96 * 1024;
    // The launch bounds make each thread start with 128 or 168.
    static constexpr int feeder_registers = 24, multiplier_registers = groups == 1 ? 232 : 240;
    static_assert(blocks * (128 * feeder_registers + multipliers * multiplier_registers) <= 65536);

    struct Memory {
        std::byte ring[ring_bytes];
        EpilogueMemory<Columns, 4 * groups> epilogue;
        uint64_t full[most_stages], empty[most_stages];
    };
    static_assert(Rows * Columns * sizeof(float) <= ring_bytes);
};

// A place in the ring. A stage is `full` when its bytes have landed, and `empty` when every warp has multiplied them.
template <class S>
class Ring {
public:
    DUSK_DEVICE Ring(const typename S::Memory& memory, int depth)
        : first_(held(shared_address(&memory))),
          stage_bytes_(2 * (S::rows + S::columns) * depth),
          stages_(depth == 64 ? stages_of(64) : stages_of(32)) {}

    DUSK_DEVICE uint32_t stage() const { return first_ + index_ * stage_bytes_; }
    DUSK_DEVICE uint32_t full() const { return first_ + offsetof(typename S::Memory, full) + 8 * index_; }
    DUSK_DEVICE uint32_t empty() const { return first_ + offsetof(typename S::Memory, empty) + 8 * index_; }

    DUSK_DEVICE void wait_until_full() const { wait_for_phase(full(), lap_); }
    DUSK_DEVICE void wait_until_empty() const { wait_for_phase(empty(), lap_ ^ 1); }
    DUSK_DEVICE void advance() {
        if (++index_ == stages_) index_ = 0, lap_ ^= 1;
    }

private:
    DUSK_DEVICE static constexpr int stages_of(int depth) {
        const int fit = S::ring_bytes / (2 * (S::rows + S::columns) * depth);
        return fit < most_stages ? fit : most_stages;
    }

    uint32_t first_;
    int stage_bytes_, stages_;
    int index_ = 0;
    uint32_t lap_ = 0;
};

// When the next stage is free, one lane announces `bytes` and calls load(stage, barrier).
template <class S, class Load>
DUSK_DEVICE void fill_stage(Ring<S>& ring, int bytes, Load load) {
    ring.wait_until_empty();
    if (is_elected()) {
        arrive_expecting(ring.full(), bytes);
        load(ring.stage(), ring.full());
    }
    ring.advance();
}

template <Pass P, class S>
DUSK_DEVICE void feed_windows(const CUtensorMap& map, const Product& product, const Assignment& job, Ring<S> ring) {
#pragma unroll 1
    for (int index = job.worker; index < product.row_tiles; index += product.workers) {
        const RowTile tile = product.row_tile<P>(index, S::rows);
        const Position at = product.grid.position(tile.first);
        const int x = product.x.start(at.x), y = product.y.start(at.y);
        TapWalk<P> walk(product, tile, job.rank);
        wait_for_previous_kernel();
#pragma unroll 1
        for (; walk.steps > 0; --walk.steps, walk.advance(product))
            fill_stage(ring, 2 * S::rows * product.depth, [&](uint32_t stage, uint32_t full) {
                load_windows(stage, full, map, walk.channel, x, y, at.image, walk.offset_x(product),
                             walk.offset_y(product));
            });
    }
}

template <Pass P, class S>
DUSK_DEVICE void feed_weights(const CUtensorMap& map, const Product& product, const Assignment& job, Ring<S> ring) {
    if (!product.weights_are_constant) wait_for_previous_kernel();
#pragma unroll 1
    for (int index = job.worker; index < product.row_tiles; index += product.workers) {
        const RowTile tile = product.row_tile<P>(index, S::rows);
#pragma unroll 1
        for (TapWalk<P> walk(product, tile, job.rank); walk.steps > 0; --walk.steps, walk.advance(product))
            fill_stage(ring, 2 * S::columns * product.depth, [&](uint32_t stage, uint32_t full) {
                const uint32_t to = stage + 2 * S::rows * product.depth;
                const int tap = walk.kernel_tap(product);
                if constexpr (P == Pass::forward) {
                    load_box(to, full, map, walk.channel, tap, job.column + tile.section * product.section_filters);
                } else {
                    DUSK_UNROLL
                    for (int i = 0; i < S::columns / 64; ++i)
                        load_box(to + i * box_bytes, full, map, job.column + 64 * i, tap, walk.channel);
                }
            });
    }
}

// A kernel gradient leaves out the boxes past its last filter or tap. What lies in their place reaches no stored sum.
template <class S>
DUSK_DEVICE void feed_dy(const CUtensorMap& map, const Product& product, const Assignment& job, Ring<S> ring) {
    const int row = job.worker * S::rows, boxes = min(S::rows, product.rows - row + 63) / 64;
    const Span steps = product.share(product.channel_steps, job.rank);
    wait_for_previous_kernel();
#pragma unroll 1
    for (int step = steps.first; step < steps.end; ++step)
        fill_stage(ring, boxes * box_bytes, [&](uint32_t stage, uint32_t full) {
            DUSK_UNROLL
            for (int i = 0; i < S::rows / 64; ++i)
                if (i < boxes) load_box(stage + i * box_bytes, full, map, row + 64 * i, 0, 64 * step);
        });
}

template <class S>
DUSK_DEVICE void feed_taps(const CUtensorMap& map, const Product& product, const Assignment& job, Ring<S> ring) {
    const int boxes = min(S::columns, product.columns - job.column) / 64;
    struct {
        int channel, right, down;
    } places[S::columns / 64];
    DUSK_UNROLL
    for (int i = 0; i < S::columns / 64; ++i) {
        const auto [tap, channel] = product.tap_columns.divide(job.column + 64 * i);
        places[i] = {channel, tap % product.x.size * product.x.dilation, tap / product.x.size * product.y.dilation};
    }
    const Span steps = product.share(product.channel_steps, job.rank);
    wait_for_previous_kernel();
#pragma unroll 1
    for (int step = steps.first; step < steps.end; ++step) {
        const Position at = product.grid.position(64 * step);
        fill_stage(ring, boxes * box_bytes, [&](uint32_t stage, uint32_t full) {
            DUSK_UNROLL
            for (int i = 0; i < S::columns / 64; ++i)
                if (i < boxes)
                    load_windows(stage + (S::rows / 64 + i) * box_bytes, full, map, places[i].channel,
                                 product.x.start(at.x), product.y.start(at.y), at.image, places[i].right,
                                 places[i].down);
        });
    }
}

// The last warpgroup: a warp for each operand, and two that fetch the next convolution's weights into L2.
template <Pass P, class S>
DUSK_DEVICE void feed(const TensorMaps& maps, const Product& product, const Assignment& job, const Ring<S>& ring,
                      int warp) {
    if (warp == 0) {
        if constexpr (P == Pass::back_kernel)
            feed_taps<S>(maps.windows, product, job, ring);
        else
            feed_windows<P, S>(maps.windows, product, job, ring);
        let_next_kernel_start();  // no sooner, or it would hold places that other lanes can use
    } else if (warp == 1) {
        if constexpr (P == Pass::back_kernel)
            feed_dy<S>(maps.matrix, product, job, ring);
        else
            feed_weights<P, S>(maps.matrix, product, job, ring);
    } else {
        wait_for_previous_kernel();
        prefetch_next_weights(product, threadIdx.x % 64, 64);
    }
    const int meetings = P != Pass::back_kernel && product.split.value() > 1 ? 2 : 0;
    for (int meeting = 0; meeting < meetings; ++meeting) {  // those of join_ranks
        arrive_in_cluster();
        wait_for_cluster();
    }
}

template <class S>
using Sums = float[S::slabs][S::columns / 2];

template <class S>
DUSK_DEVICE void pin_all(Sums<S>& sums) {
    DUSK_UNROLL
    for (auto& slab : sums) {
        DUSK_UNROLL
        for (float& sum : slab) pin(sum);
    }
}

template <Pass P, class S, Type T, int Depth>
DUSK_DEVICE void main_loop(Ring<S>& ring, int steps, int group, Sums<S>& sums) {
    constexpr int line_bytes = 2 * Depth, slab_bytes = 64 * line_bytes;
    constexpr bool transposes_a = P == Pass::back_kernel, transposes_b = P != Pass::forward;
    // Descriptors count in 16 bytes. A slice further is 16 values along a line, or 16 lines.
    constexpr int a_slice = transposes_a ? line_bytes : 2, b_slice = transposes_b ? line_bytes : 2;
    const bool reports = threadIdx.x % 32 == 0;
    uint32_t previous = 0;
    pin_all<S>(sums);
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ring.advance()) {
        const uint64_t a = describe_operand<line_bytes, transposes_a>(ring.stage() + group * S::slabs * slab_bytes);
        const uint64_t b = describe_operand<line_bytes, transposes_b>(ring.stage() + S::rows * line_bytes);
        ring.wait_until_full();
        begin_wgmmas();
        DUSK_UNROLL
        for (int slice = 0; slice < Depth / 16; ++slice) {
            DUSK_UNROLL
            for (int slab = 0; slab < S::slabs; ++slab)
                wgmma<T, transposes_a, transposes_b>(sums[slab], a + (slab * slab_bytes / 16 + slice * a_slice),
                                                     b + slice * b_slice);
        }
        commit_wgmmas();
        wait_for_wgmmas<1>();
        if (reports && step > 0) arrive(previous);
        previous = ring.empty();
    }
    wait_for_wgmmas<0>();
    pin_all<S>(sums);
    if (reports && steps > 0) arrive(previous);
}

template <Pass P, class S>
DUSK_DEVICE void multiply_tile(const Product& product, Ring<S>& ring, int steps, int group, Sums<S>& sums) {
    const bool is_f16 = product.gathered.type == Type::f16;
    if constexpr (P == Pass::forward) {
        if (product.depth == 32 && is_f16) return main_loop<P, S, Type::f16, 32>(ring, steps, group, sums);
        if (product.depth == 32) return main_loop<P, S, Type::bf16, 32>(ring, steps, group, sums);
    }
    if (is_f16) return main_loop<P, S, Type::f16, 64>(ring, steps, group, sums);
    main_loop<P, S, Type::bf16, 64>(ring, steps, group, sums);
}

// Adds the other ranks' sums to this one's `chunks`. They meet in the rings, which have no further tile to hold.
// The caller must wait_for_cluster() before it exits, since the others may still be reading.
template <class S>
DUSK_DEVICE void join_ranks(const Product& product, int rank, Span chunks, typename S::Memory& memory, Sums<S>& sums) {
    constexpr int fours = 4 * S::slabs;  // in a chunk
    const auto is_mine = [&](int chunk) { return chunk >= chunks.first && chunk < chunks.end; };
    auto* places = reinterpret_cast<float4*>(memory.ring) + threadIdx.x;
    sync_multipliers<S::multipliers>();  // no warp is still multiplying from the ring
    DUSK_UNROLL
    for (int chunk = 0; chunk < S::columns / chunk_columns; ++chunk) {
        if (is_mine(chunk)) continue;
        DUSK_UNROLL
        for (int i = 0; i < fours; ++i) {
            const float* four = &sums[i / 4][16 * chunk + i % 4 * 4];
            places[(chunk * fours + i) * S::multipliers] = {four[0], four[1], four[2], four[3]};
        }
    }
    release_shared_memory();
    arrive_in_cluster();
    wait_for_cluster();
#pragma unroll 1
    for (int other = 0; other < product.split.value(); ++other) {
        if (other == rank) continue;
        const uint32_t theirs = in_block(other, shared_address(places));
        DUSK_UNROLL
        for (int chunk = 0; chunk < S::columns / chunk_columns; ++chunk) {
            if (!is_mine(chunk)) continue;
            DUSK_UNROLL
            for (int i = 0; i < fours; ++i) {
                const float4 part = load_from_cluster(theirs + (chunk * fours + i) * S::multipliers * sizeof(float4));
                float* four = &sums[i / 4][16 * chunk + i % 4 * 4];
                four[0] += part.x, four[1] += part.y, four[2] += part.z, four[3] += part.w;
            }
        }
    }
    arrive_in_cluster();
}

template <Pass P, class S>
DUSK_DEVICE void multiply(const Product& product, const Assignment& job, typename S::Memory& memory, int warp) {
    const int group = warp / 4, first_row = 64 * S::slabs * group + 16 * (warp % 4);
    Ring<S> ring(memory, product.depth);
    wait_for_previous_kernel();
    if constexpr (P == Pass::back_kernel) {
        Sums<S> sums = {};
        multiply_tile<P, S>(product, ring, product.share(product.channel_steps, job.rank).count(), group, sums);
        store_gradient<S::slabs, S::columns>(product, job, job.worker * S::rows + first_row, 64, sums);
    } else {
        const bool is_split = product.split.value() > 1;
        const Span chunks = product.share(S::columns / chunk_columns, job.rank);
        Epilogue<P, S::slabs, S::columns, 4 * S::groups> epilogue(product, job, memory.epilogue, warp, chunks);
        epilogue.load_constants();
#pragma unroll 1
        for (int index = job.worker; index < product.row_tiles; index += product.workers) {
            const RowTile tile = product.row_tile<P>(index, S::rows);
            epilogue.begin(tile, first_row, 64);
            Sums<S> sums = {};
            multiply_tile<P, S>(product, ring, TapWalk<P>(product, tile, job.rank).steps, group, sums);
            if (is_split) join_ranks<S>(product, job.rank, chunks, memory, sums);
            epilogue.finish(sums);
            if (product.ending.sums_each_tile || index + product.workers >= product.row_tiles)
                epilogue.leave_partial_sums(product.ending.sums_each_tile ? index : job.worker);
        }
        if (is_split) wait_for_cluster();
    }
}

template <Pass P, class S>
__global__ void __launch_bounds__(S::threads, S::blocks)
    wgmma_product(const __grid_constant__ TensorMaps maps, const __grid_constant__ Product product) {
    extern __shared__ __align__(1024) std::byte wgmma_memory[];  // swizzles follow the address
    auto& memory = *reinterpret_cast<typename S::Memory*>(wgmma_memory);
    const Assignment job = product.assignment(blockIdx.x, S::columns);
    const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);  // tells the compiler that it is the same in every lane
    if (threadIdx.x == S::multipliers) {
        prefetch_map(maps.windows);
        prefetch_map(maps.matrix);
        for (int stage = 0; stage < most_stages; ++stage) {
            init_barrier(shared_address(&memory.full[stage]), 2);
            init_barrier(shared_address(&memory.empty[stage]), 4 * S::groups);
        }
        publish_barriers();
    }
    __syncthreads();

    if (warp < 4 * S::groups) {
        take_registers<S::multiplier_registers>();
        multiply<P, S>(product, job, memory, warp);
    } else {
        give_up_registers<S::feeder_registers>();
        feed<P, S>(maps, product, job, Ring<S>(memory, product.depth), warp % 4);
    }
}

template <Pass P>
void launch_pass(Queue& queue, const Tile& tile, const Product& product) {
    const auto try_size = [&]<class S>(S /*size*/) {
        if (tile.rows != S::rows || tile.columns != S::columns) return;
        constexpr int bytes = sizeof(typename S::Memory);
        static_assert(S::blocks * (bytes + 1024) <= 228 * 1024);
        Launch how = overlapping(product.blocks(), S::threads, bytes);
        how.cluster = P == Pass::back_kernel ? 1 : tile.split;
        launch(wgmma_product<P, S>, queue, how, make_maps(P, tile, product), product);
    };
    try_size(Size<64, 64>{});
    try_size(Size<64, 128>{});
    try_size(Size<128, 64>{});
    try_size(Size<128, 128>{});
    try_size(Size<128, 256>{});
}

}  // namespace

void multiply_with_wgmma(Queue& queue, Pass pass, const Tile& tile, const Product& product) {
    if (queue.is_rehearsal()) return;
    if (pass == Pass::forward)
        launch_pass<Pass::forward>(queue, tile, product);
    else if (pass == Pass::back_data)
        launch_pass<Pass::back_data>(queue, tile, product);
    else
        launch_pass<Pass::back_kernel>(queue, tile, product);
}

}  // namespace dusknet::cuda
