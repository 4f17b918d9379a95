#include "cuda/convolution/tiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/host_device.h"

namespace dusknet::cuda {
namespace {

// These must be the instances in cuda/ampere and cuda/hopper.
std::vector<Tile> tile_sizes(Pass pass) {
    using enum Engine;
    std::vector<Tile> tiles = {{hopper, 64, 64},   {hopper, 64, 128},  {hopper, 128, 64},   {hopper, 128, 128},
                               {hopper, 128, 256}, {mma_sync, 64, 64}, {mma_sync, 128, 128}};
    if (pass == Pass::back_kernel) {
        tiles.push_back({mma_sync, 64, 128});
    } else {
        tiles.push_back({mma_sync, 128, 32});
        tiles.push_back({mma_sync, 128, 64});
    }
    if (pass == Pass::forward) tiles.push_back({stem, 128, 32});
    return tiles;
}

// The rates below are in clock cycles. They were fitted to a simpler kernel of this kind on an H100, and serve only to
// rank tiles; `bench -tiles` shows how well.

// One step of one block is bound by the tensor cores, by shared memory or by L2.
double step_cycles(const Tile& tile, int depth, const Card& card, double share_of_card) {
    const bool is_hopper = tile.engine == Engine::hopper;
    const double products = tile.rows * tile.columns * depth, loaded_bytes = 2 * (tile.rows + tile.columns) * depth;
    // Each of mma.sync's four warps reads all the columns.
    const double shared_bytes = is_hopper ? 0 : loaded_bytes + 2 * (tile.rows + 4 * tile.columns) * depth;
    const double l2_bytes_per_cycle = std::min(60.0, (card.is_hopper() ? 50 : 24) / share_of_card);
    // Its warps also issue their own copies.
    const double multiplying = is_hopper ? products / card.tensor_products_per_cycle()
                                         : products / card.mma_sync_products_per_cycle() + loaded_bytes / 128;
    return std::max({multiplying, shared_bytes / 128, loaded_bytes / l2_bytes_per_cycle});
}

double cycles(const ProductShape& shape, const Tile& tile, const Card& card) {
    const Tiling tiling = tiling_of(shape, tile, card);
    const bool is_joined = tile.split > 1 && shape.pass != Pass::back_kernel;
    const bool is_cluster = is_joined && tile.engine == Engine::hopper;
    // A cluster cannot straddle two groups of multiprocessors, so larger ones leave some idle.
    const int processors = card.multiprocessors - (is_cluster && tile.split > 2 ? card.multiprocessors / 11 : 0);
    const int blocks = tiling.row_tiles * tiling.column_tiles * tile.split, queued = divide_up(blocks, processors);
    const int resident = blocks_per_multiprocessor(tile), steps = divide_up(tiling.steps, tile.split);
    const double area = tile.rows * tile.columns, load = static_cast<double>(blocks) / card.multiprocessors;
    const double step = step_cycles(tile, tiling.depth, card, std::min(load, 1.0));

    const int finishers = (resident == 1 ? 2 : 1) * (is_cluster ? std::min(tile.split, tile.columns / 32) : 1);
    const double join = is_cluster ? 1200 + 300 * tile.split + area / 5 : is_joined ? 2000 + tile.split * area / 8 : 0;
    const double ending = 400 + area / 5 / finishers + join;
    // Blocks that share a multiprocessor hide most of one another's endings. One that is alone waits for its loads.
    const double hidden = resident == 1 || is_joined ? 0 : ending * 2 / 3;
    const double busy = steps * step + ending - hidden, alone = steps * std::max(step, 220.0) + ending;
    const double adding_parts = tile.split > 1 && !is_joined ? 2500 + load * area / 3 : 0;
    // The last term is for other lanes, which can use what this kernel leaves idle.
    return std::max(queued * busy + hidden, divide_up(queued, resident) * alone) + adding_parts + load * busy / 4;
}

std::set<int> splits_to_try(const ProductShape& shape, const Tile& tile, const Card& card) {
    const Tiling tiling = tiling_of(shape, tile, card);
    const int tiles = tiling.row_tiles * tiling.column_tiles;
    std::set<int> splits = {2, 3, 4, 6, 8};
    if (shape.pass == Pass::back_kernel)
        for (const int halves : {1, 2, 4, 6, 8}) splits.insert(halves * card.multiprocessors / 2 / tiles);
    const int most_blocks = (shape.pass == Pass::back_kernel ? 4 : 2) * card.multiprocessors;
    std::erase_if(splits,
                  [&](int split) { return split < 2 || 2 * split > tiling.steps || tiles * split > most_blocks; });
    splits.insert(1);
    return splits;
}

}  // namespace

Tiling tiling_of(const ProductShape& shape, const Tile& tile, const Card& card) {
    const bool is_hopper = tile.engine == Engine::hopper, is_gradient = shape.pass == Pass::back_kernel;
    Tiling tiling{};
    tiling.depth = is_hopper && (shape.pass != Pass::forward || shape.channels > 32) ? 64 : 32;
    tiling.tap_columns = round_up(shape.channels, is_hopper ? 64 : 8);
    tiling.section_tiles = divide_up(is_gradient ? shape.outputs : shape.pixels, tile.rows);
    tiling.row_tiles = tiling.section_tiles * shape.sections * shape.phases;
    tiling.bundle_tiles = divide_up(is_gradient ? shape.taps * tiling.tap_columns : shape.outputs, tile.columns);
    tiling.column_tiles = tiling.bundle_tiles * shape.bundles;
    tiling.steps = is_gradient ? divide_up(shape.pixels, tiling.depth)
                               : divide_up(shape.taps * divide_up(shape.channels, tiling.depth), shape.phases);
    const bool is_persistent = tile.engine != Engine::mma_sync && !is_gradient && tile.split == 1;
    const int room = card.multiprocessors * blocks_per_multiprocessor(tile) / tiling.column_tiles;
    tiling.workers = is_persistent ? std::clamp(room, 1, tiling.row_tiles) : tiling.row_tiles;
    return tiling;
}

bool can_multiply(const ProductShape& shape, const Tile& tile, const Card& card) {
    if (std::ranges::count(tile_sizes(shape.pass), Tile{tile.engine, tile.rows, tile.columns}) == 0) return false;
    if (tile.engine == Engine::stem)
        return shape.channels <= 4 && shape.taps <= 11 * 11 && shape.bundles * shape.sections * tile.split == 1;
    if (tile.engine == Engine::hopper && !(card.is_hopper() && shape.suits_tma && shape.bundles == 1)) return false;
    if (tile.split == 1 || shape.pass == Pass::back_kernel) return true;
    const Tiling tiling = tiling_of(shape, tile, card);
    return tile.split <= 8 && tiling.row_tiles * tiling.column_tiles <= most_split_tiles;
}

std::vector<Tile> rank_tiles(const ProductShape& shape, const Card& card, bool mma_sync_only) {
    std::vector<std::pair<std::pair<int, double>, Tile>> ranked;
    for (Tile tile : tile_sizes(shape.pass)) {
        if (tile.engine == Engine::hopper && mma_sync_only) continue;
        // TMA moves 64 channels of a tap at a time, which wastes a kernel gradient of very few.
        const bool suits_hopper = shape.pass != Pass::back_kernel || shape.channels > 16;
        const int preference = tile.engine == Engine::stem                       ? 0
                               : (tile.engine == Engine::hopper) == suits_hopper ? 1
                                                                                 : 2;
        for (const int split : splits_to_try(shape, {tile.engine, tile.rows, tile.columns}, card)) {
            tile.split = split;
            if (can_multiply(shape, tile, card)) ranked.push_back({{preference, cycles(shape, tile, card)}, tile});
        }
    }
    std::ranges::sort(ranked);
    std::vector<Tile> tiles(ranked.size());
    std::ranges::transform(ranked, tiles.begin(), [](const auto& entry) { return entry.second; });
    return tiles;
}

std::string to_string(Pass pass) {
    constexpr std::array names = {"forward", "data gradient", "kernel gradient"};
    return names.at(static_cast<size_t>(pass));
}

std::string to_string(const Tile& tile) {
    constexpr std::array engines = {"mma.sync", "wgmma", "stem"};
    const std::string size =
        fmt::format("{} {}x{}", engines.at(static_cast<size_t>(tile.engine)), tile.rows, tile.columns);
    return tile.split == 1 ? size : fmt::format("{} split {}", size, tile.split);
}

}  // namespace dusknet::cuda
