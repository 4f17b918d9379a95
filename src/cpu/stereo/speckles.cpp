// Union-find over the rows' runs of joined pixels, of which there are far fewer than pixels.
#include "cpu/stereo/speckles.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "math/stereo.h"

namespace dusknet::cpu {
namespace {

struct Run {
    int row, first, end;
    int parent, area;  // `area` is the whole patch's, at its root
};

int root_of(std::vector<Run>& runs, int run) {
    while (runs[run].parent != run) run = runs[run].parent = runs[runs[run].parent].parent;
    return run;
}

void unite(std::vector<Run>& runs, int a, int b) {
    const int a_root = root_of(runs, a), b_root = root_of(runs, b);
    if (a_root == b_root) return;
    const auto [older, newer] = std::minmax(a_root, b_root);
    runs[newer].parent = older;
    runs[older].area += runs[newer].area;
}

void mark_joined(const uint8_t* a, const uint8_t* b, int count, uint8_t* marks) {
#pragma omp simd
    for (int x = 0; x < count; ++x) marks[x] = static_cast<uint8_t>(stereo::joined(a[x], b[x]));
}

}  // namespace

void remove_speckles(Image<uint8_t>& disparity) {
    const int width = disparity.width;
    std::vector<Run> runs;
    std::vector<uint8_t> joins_next(width), joins_above(width);  // the last pixel joins no next one
    for (int y = 0, above = 0; y < disparity.height; ++y) {
        const uint8_t* row = disparity.at(0, y);
        mark_joined(row, row + 1, width - 1, joins_next.data());
        const int row_start = std::ssize(runs);
        for (int x = 0; x < width; ++x) {
            if (row[x] == stereo::unmatched) continue;
            const int first = x;
            x = static_cast<uint8_t*>(std::memchr(&joins_next[x], 0, width - x)) - joins_next.data();
            runs.push_back({y, first, x + 1, static_cast<int>(runs.size()), x + 1 - first});
        }
        if (y > 0) mark_joined(row, row - width, width, joins_above.data());
        for (int run = row_start; above < row_start && run < std::ssize(runs);) {
            const int first = std::max(runs[above].first, runs[run].first);
            const int end = std::min(runs[above].end, runs[run].end);
            if (first < end && std::memchr(&joins_above[first], 1, end - first) != nullptr) unite(runs, above, run);
            ++(runs[above].end == end ? above : run);
        }
        above = row_start;
    }
    for (int i = 0; i < std::ssize(runs); ++i)
        if (const Run run = runs[i]; runs[root_of(runs, i)].area <= stereo::largest_speckle)
            std::fill_n(disparity.at(run.first, run.row), run.end - run.first, stereo::unmatched);
}

}  // namespace dusknet::cpu
