#include "cuda/convolution/sweep.h"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/program.h"

namespace dusknet::cuda {
namespace {

constexpr size_t most_tiles = 16;

// The median of a few graphs, each of up to ten launches in a row.
double microseconds(Resources resources, const Work& work, const Tile& tile, int runs) {
    resources.options.tile = tile;
    const int launches = std::min(runs, 10);
    GraphProgram program(resources, std::vector<Step>(launches, {work}));
    const auto run = [&] { program.run({0, launches}); };
    program.pack_parameters();
    run();
    std::vector<double> times(runs / launches);
    for (double& time : times) time = 1000 * resources.device.milliseconds(run) / launches;
    std::ranges::sort(times);
    return times[times.size() / 2];
}

}  // namespace

std::string sweep_tiles(const Resources& resources, const std::vector<Step>& steps, int runs) {
    std::map<ProductShape, std::vector<int>> steps_by_shape;
    const GraphProgram whole(resources, steps);
    for (int i = 0; i < std::ssize(steps); ++i)
        if (const auto& shape = whole.product_shape(i)) steps_by_shape[*shape].push_back(i);

    constexpr auto row = "{:15} {:>8} {:>8} {:>7} {:>4} {:>6} {:>5}  {:26} {:>8}  {:26} {:>8} {:>4}\n";
    std::string table = fmt::format(row, "pass", "pixels", "channels", "outputs", "taps", "phases", "steps", "chosen",
                                    "us", "fastest", "us", "rank");
    double chosen_total = 0, best_total = 0;
    for (const auto& [shape, users] : steps_by_shape) {
        std::vector<Tile> tiles = rank_tiles(shape, resources.device.card(), resources.options.mma_sync_only);
        tiles.resize(std::min(tiles.size(), most_tiles));
        std::vector<double> times(tiles.size());
        std::ranges::transform(tiles, times.begin(), [&, &work = steps[users[0]].work](const Tile& tile) {
            return microseconds(resources, work, tile, runs);
        });
        const auto best = std::ranges::min_element(times) - times.begin();
        table +=
            fmt::format(row, to_string(shape.pass), shape.pixels * shape.sections, shape.channels, shape.outputs,
                        shape.taps, shape.phases, users.size(), to_string(tiles[0]), fmt::format("{:.1f}", times[0]),
                        to_string(tiles[best]), fmt::format("{:.1f}", times[best]), best + 1);
        chosen_total += times[0] * users.size();
        best_total += times[best] * users.size();
    }
    return table + fmt::format("one after another, the chosen tiles take {:.0f} us and the fastest {:.0f} us\n",
                               chosen_total, best_total);
}

}  // namespace dusknet::cuda
