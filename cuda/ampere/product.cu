// The three passes of convolution on mma.sync, for sm_80 and every later card.
//
// Computes   a Product (convolution/product.h), in f16 or bf16 with f32 sums.
// Method     A block of four warps, stacked along the rows, owns one tile. cp.async gathers the next steps of 32 into a
//            ring in shared memory while this one is multiplied. It fills what lies outside a map with zeros.
// Layout     Operands lie in panels of 32 x 32 values, as they do in global memory; ldmatrix transposes where needed.
// Writes     Blocks that split a sum leave their parts in the workspace, and the last to finish adds them in order.
// Checked    By the parity cases, with every tile forced in turn (tests/cuda/convolution_test.cpp).
#include "cuda/ampere/ptx.cuh"
#include "cuda/convolution/epilogue.cuh"
#include "cuda/runtime/queue.cuh"

namespace dusknet::cuda {
namespace {

constexpr int threads = 128, warps = threads / 32, depth = 32, panel_bytes = 32 * 64;

template <int Rows, int Columns>
struct Size {
    static constexpr int rows = Rows, columns = Columns, slabs = Rows / 16 / warps;
    static constexpr int row_panels = Rows / 32, column_panels = Columns / 32;
    static constexpr int stage_bytes = (row_panels + column_panels) * panel_bytes;
    // Two of the largest fit in the 100 KiB of a GeForce multiprocessor.
    static constexpr int stages = Rows * Columns > 128 * 64 ? 3 : 4, shared_bytes = stages * stage_bytes;
    static constexpr int blocks = blocks_per_multiprocessor({Engine::mma_sync, Rows, Columns});
    static_assert(sizeof(EpilogueMemory<Columns, warps>) <= shared_bytes);
};

// Where 16-byte unit `unit` of a panel's 64-byte line lies, so that any eight lines fall in different banks.
DUSK_DEVICE int swizzled(int line, int unit) { return line * 64 + (unit ^ (line >> 1 & 3)) * 16; }

// A thread copies the same unit of every panel.
DUSK_DEVICE int my_line() { return threadIdx.x / 4; }
DUSK_DEVICE int my_first_value() { return threadIdx.x % 4 * 8; }

// For a forward pass or a data gradient: lines of the first operand are pixels, and lines of the second are filters.
template <Pass P, class S>
class WindowLoader {
public:
    DUSK_DEVICE WindowLoader(const Product& product, const Assignment& job, const RowTile& tile)
        : product_(product), walk_(product, tile, job.rank), column_(job.column) {
        const View& map = product.gathered;
        DUSK_UNROLL
        for (int i = 0; i < S::row_panels; ++i) {
            const int row = tile.first + 32 * i + my_line();
            const Position at = product.grid.position(row);
            x_[i] = product.x.start(at.x), y_[i] = product.y.start(at.y);
            corners_[i] = pixel_at(map.shape, at.image, y_[i], x_[i]);
            if (row >= tile.end) y_[i] = INT_MIN / 2;
        }
        channels_ = map.at<uint16_t>() + job.bundle * product.channels + my_first_value();
        const int filter = tile.section * product.section_filters + job.bundle * product.layout.filters() + my_line();
        weights_ = product.weights + int64_t{filter} * filter_length() + my_first_value() +
                   (P == Pass::forward ? job.column * filter_length() : job.column);
    }

    DUSK_DEVICE int steps() const { return walk_.steps; }

    DUSK_DEVICE void load(uint32_t to, bool is_needed) {
        const View& map = product_.gathered;
        const int right = walk_.offset_x(product_), down = walk_.offset_y(product_);
        const int deep = is_needed ? product_.channels - walk_.channel : 0;
        const int bytes = 2 * max(0, min(deep - my_first_value(), 8));  // the map's padding must not be summed
        const int shift = down * map.shape.width + right;
        DUSK_UNROLL
        for (int i = 0; i < S::row_panels; ++i, to += panel_bytes)
            copy_async(to, channels_ + walk_.channel + int64_t{corners_[i] + shift} * map.pitch,
                       contains(map.shape, y_[i] + down, x_[i] + right) ? bytes : 0);

        const int tap = walk_.kernel_tap(product_) * product_.layout.pitch();
        DUSK_UNROLL
        for (int i = 0; i < S::column_panels; ++i, to += panel_bytes) {
            const int left = product_.columns - column_ - 32 * i;
            if constexpr (P == Pass::forward)
                copy_async_if(my_line() < left && bytes > 0, to,
                              weights_ + (tap + walk_.channel + 32 * i * filter_length()));
            else
                copy_async_if(my_line() < deep && my_first_value() < left, to,
                              weights_ + (tap + walk_.channel * filter_length()) + 32 * i);
        }
        walk_.advance(product_);
    }

private:
    DUSK_DEVICE int filter_length() const { return product_.layout.taps * product_.layout.pitch(); }

    const Product& product_;
    TapWalk<P> walk_;
    int column_;
    int x_[S::row_panels], y_[S::row_panels], corners_[S::row_panels];  // where each row's window starts
    const uint16_t *channels_, *weights_;
};

// For a kernel gradient: lines of both operands are pixels. Whatever lies in a map's padding reaches only rows and
// columns that are padding too.
template <class S>
class PixelLoader {
public:
    DUSK_DEVICE PixelLoader(const Product& product, const Assignment& job, const RowTile& tile)
        : product_(product),
          steps_(product.share(product.channel_steps, job.rank)),
          pixel_(steps_.first * depth + my_line()),
          filters_left_(product.rows - tile.first - my_first_value()),
          dy_(product.dy.at<uint16_t>() + job.bundle * product.rows + tile.first + my_first_value()) {
        const View& map = product.gathered;
        DUSK_UNROLL
        for (int i = 0; i < S::column_panels; ++i) {
            const auto [tap, channel] = product.tap_columns.divide(job.column + 32 * i + my_first_value());
            right_[i] = tap % product.x.size * product.x.dilation, down_[i] = tap / product.x.size * product.y.dilation;
            shifts_[i] = (down_[i] * map.shape.width + right_[i]) * map.pitch + job.bundle * product.channels + channel;
            if (tap >= product.layout.taps) down_[i] = INT_MIN / 2;
        }
    }

    DUSK_DEVICE int steps() const { return steps_.count(); }

    DUSK_DEVICE void load(uint32_t to, bool is_needed) {
        const View& map = product_.gathered;
        const bool is_real = is_needed && pixel_ < map.shape.batch * product_.grid.area();
        const uint16_t* dy = dy_ + int64_t{pixel_} * product_.dy.pitch;
        DUSK_UNROLL
        for (int i = 0; i < S::row_panels; ++i, to += panel_bytes)
            copy_async_if(is_real && 32 * i < filters_left_, to, dy + 32 * i);

        const Position at = product_.grid.position(pixel_);
        const int x = product_.x.start(at.x), y = product_.y.start(at.y);
        const uint16_t* corner = map.at<uint16_t>(pixel_at(map.shape, at.image, y, x));
        DUSK_UNROLL
        for (int i = 0; i < S::column_panels; ++i, to += panel_bytes)
            copy_async_if(is_real && contains(map.shape, y + down_[i], x + right_[i]), to, corner + shifts_[i]);
        pixel_ += depth;
    }

private:
    const Product& product_;
    Span steps_;
    int pixel_, filters_left_;
    const uint16_t* dy_;
    int right_[S::column_panels], down_[S::column_panels], shifts_[S::column_panels];
};

// 16 rows or columns from `across`, by 16 of the sum from `deep`. mma wants the first operand's quarters across first
// and the second's deep first. An operand is Transposed when its lines run across the sum.
template <bool Transposed, bool DeepFirst>
DUSK_DEVICE void load_fragment(uint32_t (&to)[4], uint32_t operand, int across, int deep) {
    const int lane = threadIdx.x % 32, low = lane / 8 % 2, high = lane / 16;
    const int further_across = DeepFirst ? high : low, further_deep = DeepFirst ? low : high;
    operand += across / 32 * panel_bytes;
    if constexpr (Transposed)
        operand += deep * 64 + swizzled(8 * further_deep + lane % 8, across % 32 / 8 + further_across);
    else
        operand += across % 32 * 64 + swizzled(8 * further_across + lane % 8, deep / 8 + further_deep);
    load_matrices<Transposed>(to, operand);
}

template <Pass P, class S, Type T>
DUSK_DEVICE void multiply_slice(uint32_t stage, int deep, float (&sums)[S::slabs][S::columns / 2]) {
    uint32_t a[S::slabs][4];
    DUSK_UNROLL
    for (int slab = 0; slab < S::slabs; ++slab)
        load_fragment<P == Pass::back_kernel, false>(a[slab], stage, 16 * (threadIdx.x / 32 * S::slabs + slab), deep);
    DUSK_UNROLL
    for (int column = 0; column < S::columns; column += 16) {
        uint32_t b[4];
        load_fragment<P != Pass::forward, true>(b, stage + S::row_panels * panel_bytes, column, deep);
        DUSK_UNROLL
        for (int slab = 0; slab < S::slabs; ++slab) {
            mma<T>(&sums[slab][column / 2], a[slab], b[0], b[1]);
            mma<T>(&sums[slab][column / 2 + 4], a[slab], b[2], b[3]);
        }
    }
}

template <Pass P, class S, Type T, class Loader>
DUSK_DEVICE void main_loop(Loader& loader, uint32_t ring, float (&sums)[S::slabs][S::columns / 2]) {
    const uint32_t mine = ring + swizzled(my_line(), threadIdx.x % 4);
    const int steps = loader.steps();
    int filling = 0;
#pragma unroll 1
    for (; filling < S::stages - 1; ++filling) {
        loader.load(mine + filling * S::stage_bytes, filling < steps);
        commit_copies();
    }
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
        wait_for_copies<S::stages - 2>();
        __syncthreads();  // this step has arrived, and every warp has left the stage that is filled next
        const int ready = filling + 1 == S::stages ? 0 : filling + 1;
        multiply_slice<P, S, T>(ring + ready * S::stage_bytes, 0, sums);
        // With no branch around it, its address arithmetic fills the gaps between the mmas.
        loader.load(mine + filling * S::stage_bytes, step + S::stages - 1 < steps);
        commit_copies();
        multiply_slice<P, S, T>(ring + ready * S::stage_bytes, 16, sums);
        filling = ready;
    }
    wait_for_copies<0>();
}

// True in the last of the blocks that split this tile, which then holds the whole sums.
template <class S>
DUSK_DEVICE bool join_ranks(const Product& product, const Assignment& job, float (&sums)[S::slabs][S::columns / 2]) {
    constexpr int per_slab = S::columns / 8, fours = S::slabs * per_slab;
    const int split = product.split.value(), tile = job.worker * product.column_tiles.value() + job.column_tile;
    float4* parts = product.split_sums + int64_t{tile} * split * fours * threads + threadIdx.x;
    DUSK_UNROLL
    for (int i = 0; i < fours; ++i) {
        float* four = &sums[i / per_slab][i % per_slab * 4];
        parts[(job.rank * fours + i) * threads] = {four[0], four[1], four[2], four[3]};
        four[0] = four[1] = four[2] = four[3] = 0;
    }
    __threadfence();  // the parts are out before the count rises
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        const unsigned last = split - 1;
        is_last = atomicInc(&product.counters[tile], last) == last;  // which also returns it to 0
        __threadfence();                                             // and are read only after it has
    }
    if (__syncthreads_or(is_last) == 0) return false;
#pragma unroll 1
    for (int rank = 0; rank < split; ++rank) {
        DUSK_UNROLL
        for (int i = 0; i < fours; ++i) {
            const float4 part = parts[(rank * fours + i) * threads];
            float* four = &sums[i / per_slab][i % per_slab * 4];
            four[0] += part.x, four[1] += part.y, four[2] += part.z, four[3] += part.w;
        }
    }
    return true;
}

template <Pass P, class S>
DUSK_DEVICE void finish(const Product& product, std::byte* memory, float (&sums)[S::slabs][S::columns / 2]) {
    const Assignment job =
        product.assignment(held(blockIdx.x), S::columns);  // anew, to spare the main loop's registers
    const RowTile tile = product.row_tile<P>(job.worker, S::rows);
    const int warp = held(threadIdx.x) / 32, first_row = warp * S::slabs * 16;
    if constexpr (P == Pass::back_kernel) {
        store_gradient<S::slabs, S::columns>(product, job, tile.first + first_row, 16, sums);
    } else {
        if (product.split.value() > 1 && !join_ranks<S>(product, job, sums)) return;
        using Finisher = Epilogue<P, S::slabs, S::columns, warps>;
        Finisher epilogue(product, job, *reinterpret_cast<typename Finisher::Memory*>(memory), warp,
                          {0, S::columns / chunk_columns});
        epilogue.begin(tile, first_row, 16);
        __syncthreads();  // the epilogue takes over the ring
        epilogue.load_constants();
        epilogue.finish(sums);
        epilogue.leave_partial_sums(job.worker);
    }
}

template <Pass P, class S>
__global__ void __launch_bounds__(threads, S::blocks) mma_sync_product(const __grid_constant__ Product product) {
    extern __shared__ __align__(128) std::byte mma_sync_memory[];
    const Assignment job = product.assignment(blockIdx.x, S::columns);
    prefetch_next_weights(product, threadIdx.x, threads);
    using Loader = std::conditional_t<P == Pass::back_kernel, PixelLoader<S>, WindowLoader<P, S>>;
    Loader loader(product, job, product.row_tile<P>(job.worker, S::rows));
    float sums[S::slabs][S::columns / 2] = {};
    if (product.gathered.type == Type::f16)
        main_loop<P, S, Type::f16>(loader, shared_address(mma_sync_memory), sums);
    else
        main_loop<P, S, Type::bf16>(loader, shared_address(mma_sync_memory), sums);
    finish<P, S>(product, mma_sync_memory, sums);
}

template <Pass P, class... Sizes>
void launch_matching(Queue& queue, const Tile& tile, const Product& product) {
    const auto try_size = [&]<class S>(S /*size*/) {
        if (tile.rows == S::rows && tile.columns == S::columns)
            launch(mma_sync_product<P, S>, queue,
                   {static_cast<unsigned>(product.blocks()), threads, nullptr, S::shared_bytes}, product);
    };
    (try_size(Sizes{}), ...);
}

template <Pass P>
void launch_gather(Queue& queue, const Tile& tile, const Product& product) {
    launch_matching<P, Size<64, 64>, Size<128, 32>, Size<128, 64>, Size<128, 128>>(queue, tile, product);
}

}  // namespace

void multiply_with_mma_sync(Queue& queue, Pass pass, const Tile& tile, const Product& product) {
    if (pass == Pass::forward)
        launch_gather<Pass::forward>(queue, tile, product);
    else if (pass == Pass::back_data)
        launch_gather<Pass::back_data>(queue, tile, product);
    else
        launch_matching<Pass::back_kernel, Size<64, 64>, Size<64, 128>, Size<128, 128>>(queue, tile, product);
}

}  // namespace dusknet::cuda
