#include "cpu/ceilings.h"

#include <chrono>
#include <cmath>
#include <cstring>

#include "core/parallel.h"
#include "cpu/bands.h"
#include "cpu/multiply.h"
#include "cpu/team.h"

namespace dusknet::cpu {
namespace {

double best_seconds(Team& team, const std::function<void()>& work) {
    double best = INFINITY;
    team.gather([&] {
        for (int i = 0; i < 5; ++i) best = std::min(best, milliseconds_of(work));
    });
    return best / 1000;
}

}  // namespace

double milliseconds_of(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

Ceilings measure_ceilings() {
    constexpr int depth = 96, repeats = 400, pieces = 128, piece_floats = 256 * 1024;
    const int columns = vector_unit().panel, rows = 8 * tile_rows(columns), tasks = 8 * thread_count();
    const std::vector<int> indices = multiples(1, std::max(rows, depth));
    Heap heap;
    Team team(thread_count());
    team.need_scratch((depth + rows) * columns);
    team.need_workspace(int64_t{2} * pieces * piece_floats);
    team.allocate(heap);

    const double arithmetic = best_seconds(team, [&] {
        team.run(tasks, [&](int, Worker& worker) {
            std::fill_n(worker.scratch, depth * columns, 0.5F);
            const Product product{.a = worker.scratch,
                                  .rows = indices.data(),
                                  .steps = indices.data(),
                                  .row_count = rows,
                                  .depth = depth,
                                  .b = worker.scratch,
                                  .columns = columns,
                                  .c = worker.scratch + depth * columns,
                                  .pixels = indices.data(),
                                  .pitch = columns};
            for (int i = 0; i < repeats; ++i) multiply(product);
        });
    });

    const auto piece = [&](int index) { return team.workspace() + int64_t{index} * piece_floats; };
    std::fill(piece(0), piece(pieces), 1);
    const double copy = best_seconds(team, [&] {
        team.run(pieces,
                 [&](int i, Worker&) { std::memcpy(piece(pieces + i), piece(i), piece_floats * sizeof(float)); });
    });
    return {2.0 * tasks * repeats * rows * depth * columns / arithmetic,
            2.0 * pieces * piece_floats * sizeof(float) / copy};
}

}  // namespace dusknet::cpu
