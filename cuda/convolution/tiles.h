// Which kernel multiplies a convolution, and in what tiles: a function of the shape and the card, with no tuning run.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "cuda/runtime/card.h"

namespace dusknet::cuda {

enum class Pass : uint8_t { forward, back_data, back_kernel };

enum class Engine : uint8_t { mma_sync, hopper, stem };

struct Tile {
    Engine engine = Engine::mma_sync;
    int rows = 0, columns = 0;  // of the product, for one block
    int split = 1;              // blocks that share the sum of one tile
    auto operator<=>(const Tile&) const = default;
};

// What the kernels' launch bounds ask for.
constexpr int blocks_per_multiprocessor(const Tile& tile) {
    if (tile.engine == Engine::hopper) return tile.columns == 256 ? 1 : 2;
    return tile.rows + tile.columns == 256 ? 2 : tile.rows + tile.columns == 128 ? 4 : 3;
}

// A convolution's pass as a matrix product.
//   forward, back_data   rows are pixels, columns are output channels, and the sum is over taps and `channels`.
//   back_kernel          rows are filters, columns are taps and `channels`, and the sum is over `pixels`.
struct ProductShape {
    Pass pass = Pass::forward;
    int pixels = 0;    // in one section and phase
    int channels = 0;  // of the map that is gathered, in one bundle
    int outputs = 0;   // channels of the result, or filters of a kernel gradient, in one bundle
    int taps = 1;      // over all phases
    int phases = 1;    // a strided data gradient is one product for each offset from the stride's grid
    int sections = 1;  // images that do not share tiles
    int bundles = 1;
    bool suits_tma = true;
    auto operator<=>(const ProductShape&) const = default;
};

// The most tiles whose sums mma.sync may split, since each needs a counter.
constexpr int most_split_tiles = 1024;

// How a tile cuts a product.
struct Tiling {
    int depth;        // of one step of the sum
    int tap_columns;  // columns from one tap to the next, in a kernel gradient
    int section_tiles, row_tiles;
    int bundle_tiles, column_tiles;
    int steps;    // for a tile; the mean over the phases
    int workers;  // blocks that share one column of tiles, each taking every workers-th
};

Tiling tiling_of(const ProductShape& shape, const Tile& tile, const Card& card);

bool can_multiply(const ProductShape& shape, const Tile& tile, const Card& card);

// The tiles worth trying, the likeliest to be fastest first.
std::vector<Tile> rank_tiles(const ProductShape& shape, const Card& card, bool mma_sync_only);

std::string to_string(Pass pass);
std::string to_string(const Tile& tile);  // "wgmma 128x64 split 2"

}  // namespace dusknet::cuda
