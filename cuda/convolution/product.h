// A convolution's pass as an implicit matrix product: all that a tensor-core kernel is told.
//
// forward      y[pixel][filter]       = sum over taps and channels of x[pixel's tap][channel] * w[filter][tap][channel]
// back_data    dx[pixel][channel]     = sum over taps and filters of dy[pixel's tap][filter] * w[filter][tap][channel]
// back_kernel  dw[filter][tap][channel] = sum over pixels of dy[pixel][filter] * x[pixel's tap][channel]
//
// In each, one map is gathered: its windows go straight into shared memory, so the im2col matrix never exists.
// The data gradient of a stride s is s * s products, one for each phase of dx's pixels, with only the taps that reach
// that phase.
#pragma once
#include <numeric>

#include "cuda/convolution/packing.h"
#include "cuda/convolution/tiles.h"
#include "cuda/runtime/divisor.h"
#include "cuda/steps/sums.h"

namespace dusknet::cuda {

// Along one axis, tap i < count is the kernel's first + i * Axis::tap_step, and lies offset + i * Axis::offset_step
// past Axis::start.
struct Taps {
    int first, count, offset;
};

// How the grid of the product's pixels lies on the gathered map, along one axis.
struct Axis {
    int count, stride, origin;
    int phases, tap_step, offset_step;
    int size, padding, dilation;

    static Axis forward(const Window& window, int stride, int outputs) {
        return {outputs, stride, -window.padding, 1, 1, window.dilation, window.size, window.padding, window.dilation};
    }

    static Axis backward(const Window& window, int stride, int inputs) {
        const int common = std::gcd(stride, window.dilation);
        const int reach = (window.size - 1) * window.dilation - window.padding;
        const int origin = reach > 0 ? -divide_up(reach, stride) : -reach / stride;
        return {divide_up(inputs, stride), 1,           origin,         stride,         stride / common,
                -window.dilation / common, window.size, window.padding, window.dilation};
    }

    DUSK_HD int start(int position) const { return position * stride + origin; }

    template <Pass P>
    DUSK_HD Taps taps(int phase) const {
        if (P != Pass::back_data) return {0, size, 0};
        if (phases == 1) return {0, size, (size - 1) * dilation};
        for (int first = 0; first < size && first < tap_step; ++first)
            if (const int reach = phase + padding - first * dilation; reach % phases == 0)
                return {first, divide_up(size - first, tap_step), reach / phases - origin};
        return {0, 0, 0};
    }
};

// What a block works on.
struct Assignment {
    int rank;    // among the blocks that split a sum
    int worker;  // its first row of tiles
    int column_tile;
    int bundle, column;  // the first, within the bundle
};

struct RowTile {
    int first, end;  // `end` is the section's
    int section;
    int phase_x, phase_y;
};

struct Span {
    int first, end;
    DUSK_HD int count() const { return end - first; }
};

// What becomes of the sums of a forward pass or a data gradient.
//   forward     output = activation(norm or bias) + addend; the partial sums are of the output and its square.
//   back_data   output = sum + addend; the partial sums are of dz and dz * norm_input, as in NormalizeBackSums.
struct Ending {
    View output, addend, bias, norm_input;
    Norm norm;
    Activation activation;
    bool is_bare = true;  // with no norm, bias or activation
    int upsample = 1;
    Partials partials;            // a row for each worker, or
    bool sums_each_tile = false;  // for each row of tiles
    int* overflow = nullptr;
};

struct Product {
    View gathered;
    View dy;  // of a kernel gradient
    Axis x{}, y{};
    Raster grid;
    int channels = 0;       // gathered, in a bundle
    int rows = 0;           // in a section
    int columns = 0;        // in a bundle
    int depth = 0;          // of a step
    int channel_steps = 0;  // steps to a tap; in a kernel gradient, all the steps

    KernelLayout layout;
    const uint16_t* weights = nullptr;
    int section_filters = 0;            // from one section's weights to the next's, if they differ
    bool weights_are_constant = false;  // so they may be read before the previous kernel ends
    const std::byte* next_weights = nullptr;
    int next_weight_bytes = 0;

    Divisor split, column_tiles, bundle_tiles, section_tiles, tap_columns;
    int row_tiles = 0, workers = 0;

    Ending ending;
    float* gradient = nullptr;  // in the packed layout, once for each rank
    bool adds_gradient = false;
    float4* split_sums = nullptr;  // where mma.sync's ranks meet
    unsigned* counters = nullptr;

    int blocks() const { return split.value() * column_tiles.value() * workers; }

    DUSK_HD Assignment assignment(int block, int tile_columns) const {
        const auto [tile, rank] = split.divide(block);
        const auto [worker, column_tile] = column_tiles.divide(tile);
        const auto [bundle, within] = bundle_tiles.divide(column_tile);
        return {rank, worker, column_tile, bundle, within * tile_columns};
    }

    template <Pass P>
    DUSK_HD RowTile row_tile(int index, int tile_rows) const {
        int phase_x = 0, phase_y = 0;
        if (const int phases = x.phases * y.phases; P == Pass::back_data && phases > 1) {
            // Phases have unequal numbers of taps, so a worker gets another one each round.
            const int phase = (index + (index - index % phases) / workers) % phases;
            phase_x = phase % x.phases, phase_y = phase / x.phases, index /= phases;
        }
        const auto [section, within] = section_tiles.divide(index);
        return {section * rows + within * tile_rows, (section + 1) * rows, section, phase_x, phase_y};
    }

    // A rank's part of `count` things.
    DUSK_HD Span share(int count, int rank) const {
        return {split.divide(count * rank).quotient, split.divide(count * (rank + 1)).quotient};
    }
};

// Walks the sum of a forward pass or a data gradient: channels fastest, then the taps across and down.
template <Pass P>
class TapWalk {
public:
    DUSK_HD TapWalk(const Product& product, const RowTile& tile, int rank)
        : across_(product.x.taps<P>(tile.phase_x)), down_(product.y.taps<P>(tile.phase_y)) {
        const Span mine = product.share(across_.count * down_.count * product.channel_steps, rank);
        steps = mine.count();
        if (mine.first == 0) return;
        const int tap = mine.first / product.channel_steps;
        channel = mine.first % product.channel_steps * product.depth, tap_x_ = tap % across_.count;
        tap_y_ = tap / across_.count;
    }

    DUSK_HD int offset_x(const Product& product) const { return across_.offset + tap_x_ * product.x.offset_step; }
    DUSK_HD int offset_y(const Product& product) const { return down_.offset + tap_y_ * product.y.offset_step; }
    DUSK_HD int kernel_tap(const Product& product) const {
        return (down_.first + tap_y_ * product.y.tap_step) * product.x.size + across_.first +
               tap_x_ * product.x.tap_step;
    }

    DUSK_HD void advance(const Product& product) {
        channel += product.depth;
        if (channel < product.channels) return;
        channel = 0;
        if (++tap_x_ == across_.count) tap_x_ = 0, ++tap_y_;
    }

    int steps, channel = 0;

private:
    Taps across_, down_;
    int tap_x_ = 0, tap_y_ = 0;
};

// The engines.
void multiply_with_mma_sync(Queue& queue, Pass pass, const Tile& tile, const Product& product);
void multiply_with_wgmma(Queue& queue, Pass pass, const Tile& tile, const Product& product);
void multiply_stem(Queue& queue, const Product& product);

}  // namespace dusknet::cuda
