// The Hungarian method as an auction with exact prices: each row in turn finds the cheapest chain of displacements
// that ends at a free column. Every row also has a column of its own, worth nothing, which stands for no pair.
#include "video/assignment.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace dusknet::video {

std::vector<int> best_assignment(const std::vector<std::vector<float>>& gains) {
    constexpr double never = std::numeric_limits<double>::infinity();
    const int rows = std::ssize(gains), real_columns = rows > 0 ? std::ssize(gains[0]) : 0;
    const int columns = real_columns + rows;
    std::vector<int> column_of(rows, -1), row_of(columns, -1);
    std::vector<double> price(columns, 0);
    const auto cost = [&](int row, int column) {
        if (column >= real_columns) return column - real_columns == row ? price[column] : never;
        return gains[row][column] > 0 ? price[column] - gains[row][column] : never;
    };

    for (int newcomer = 0; newcomer < rows; ++newcomer) {
        // Dijkstra's search. The prices keep every row's own column its cheapest, so no step is negative.
        std::vector<double> distance(columns, never);
        std::vector<int> wanted_by(columns, -1);
        std::vector<bool> settled(columns, false);
        int column = -1;
        for (int row = newcomer; row >= 0; row = row_of[column]) {
            const double so_far = column < 0 ? 0 : distance[column] - cost(row, column);
            column = -1;
            for (int other = 0; other < columns; ++other) {
                if (settled[other]) continue;
                if (const double through = so_far + cost(row, other); through < distance[other]) {
                    distance[other] = through;
                    wanted_by[other] = row;
                }
                if (column < 0 || distance[other] < distance[column]) column = other;
            }
            settled[column] = true;
        }
        for (int other = 0; other < columns; ++other)
            if (settled[other]) price[other] += distance[column] - distance[other];
        while (column >= 0) {
            row_of[column] = wanted_by[column];
            column = std::exchange(column_of[wanted_by[column]], column);
        }
    }
    std::ranges::replace_if(
        column_of, [&](int column) { return column >= real_columns; }, -1);
    return column_of;
}

}  // namespace dusknet::video
