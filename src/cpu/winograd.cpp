// A 3x3 convolution by Winograd's method. A task takes a band of tiles to the points, multiplies there by one panel's
// weights after another, and brings the sums back, all within its own scratch.
#include <fmt/core.h>

#include <memory>

#include "cpu/bands.h"
#include "cpu/convolution.h"
#include "cpu/winograd_transforms.h"

namespace dusknet::cpu {
namespace {

Tiling tiling_of(const Convolution& c) {
    return {c.y.shape, c.window.stride_x, c.backward ? 2 - c.window.padding : c.window.padding};
}

// At the points, weights are four times the size. Large ones that serve few tiles are worked out again at each use,
// which takes no longer than fetching them and saves most of a gigabyte in the full network.
bool keeps_points(const Convolution& c) {
    const int64_t filters = int64_t{c.x.shape.channels} * c.y.shape.channels;
    return filters <= (c.y.shape.pixels() > 1024 ? 128 : 64) * 1024;
}

// Bands are whole rows of tiles, so that their results are consecutive pixels. A long one is done in several batches.
struct TileBands {
    int all_rows, count, batches, most_tiles;

    TileBands(const Convolution& c, const Tiling& tiling) : all_rows(c.y.shape.batch * tiling.rows) {
        const int inputs = c.x.shape.channels, outputs = c.y.shape.channels;
        const bool weights_stay_cached = inputs * outputs <= 2048;
        const int wanted = weights_stay_cached ? 24 : 50;
        count = divide_up(all_rows, std::max(1, wanted / tiling.columns));
        const int tiles = divide_up(all_rows, count) * tiling.columns;
        batches = divide_up(tiles, wanted + wanted / 4);
        most_tiles = divide_up(tiles, batches);
    }
    int first_row(int band) const { return static_cast<int>(int64_t{all_rows} * band / count); }
};

class Winograd {
public:
    Winograd(const Convolution& c, Team& team)
        : team_(team),
          x_(c.x),
          y_(c.y),
          backward_(c.backward),
          keeps_points_(keeps_points(c)),
          tiling_(tiling_of(c)),
          bands_(c, tiling_),
          panels_(c.x.shape.channels, c.y.shape.channels, 1),
          ends_(c, panels_, bands_.count),
          slices_(divide_up(panels_.inputs, keeps_points_ ? 256 : 32)),
          slice_depth_(round_up(divide_up(panels_.inputs, slices_), vector_unit().lanes)),
          rows_(multiples(slice_depth_, bands_.most_tiles)),
          indices_(multiples(1, std::max(slice_depth_, bands_.most_tiles))) {
        slices_ = divide_up(panels_.inputs, slice_depth_);
        int64_t count = 0;
        for (const Panel& panel : panels_.list) {
            first_weights_.push_back(count);
            count += slices_ * slice_count(panel);
        }
        weights_ = team.keep(count);
        const Panel& widest = panels_.list[0];
        sums_at_ = slices_ * inputs(nullptr).slice_pitch;
        points_at_ = sums_at_ + sums(nullptr, widest).slice_pitch;
        team.need_scratch(points_at_ + weight_points(nullptr, widest).slice_pitch);
    }

    void pack() {
        ends_.fold();
        team_.run(panels_.count() * slices_, [&](int task, Worker& worker) {
            const Panel& panel = panels_.list[task / slices_];
            const int slice = task % slices_;
            float *kept = weights(task / slices_, slice), *kernel = keeps_points_ ? worker.scratch : kept;
            for (int tap = 0; tap < 9; ++tap)
                ends_.pack(panel, backward_ ? 8 - tap : tap, slice * slice_depth_, depth(slice),
                           {kernel + tap * panel.width, 9 * panel.width});
            if (keeps_points_) transform_weights(tiling_, kernel, depth(slice), weight_points(kept, panel));
        });
    }

    void run() {
        const int per_band = bands_.batches == 1 ? panels_.count() : 1, per_task = panels_.count() / per_band;
        ends_.start();
        team_.run(bands_.count * per_band, [&](int task, Worker& worker) {
            const int band = task / per_band, first_panel = task % per_band * per_task;
            const int first_row = bands_.first_row(band), end_row = bands_.first_row(band + 1);
            const int end = end_row * tiling_.columns;
            for (int first = first_row * tiling_.columns; first < end; first += bands_.most_tiles) {
                const Tiles tiles{first, std::min(bands_.most_tiles, end - first)};
                if (worker.holds != first) transform_inputs(tiling_, tiles, x_, inputs(worker.scratch));
                worker.holds = first;
                for (int i = first_panel; i < first_panel + per_task; ++i) convolve(tiles, i, worker.scratch);
            }
            const int64_t pixel = first_pixel(first_row);
            ends_.finish(band,
                         panels_.region(pixel, first_pixel(end_row) - pixel, first_panel, first_panel + per_task));
        });
        ends_.end();
    }

    std::string describe() const {
        return fmt::format("winograd {}, {} tiles{}", panels_.tile(), bands_.most_tiles,
                           keeps_points_ ? "" : ", weights on the fly");
    }

private:
    Spectrum inputs(float* at) const { return {at, tiling_.points(), bands_.most_tiles, slice_depth_}; }
    Spectrum sums(float* at, const Panel& panel) const {
        return {at, tiling_.points(), bands_.most_tiles, panel.width};
    }
    Spectrum weight_points(float* at, const Panel& panel) const {
        return {at, Tiling::weight_points, slice_depth_, panel.width};
    }

    int depth(int slice) const { return std::min(slice_depth_, panels_.inputs - slice * slice_depth_); }
    int64_t slice_count(const Panel& panel) const {
        return keeps_points_ ? weight_points(nullptr, panel).slice_pitch : slice_depth_ * 9 * panel.width;
    }
    float* weights(int panel, int slice) const {
        return team_.kept(weights_) + first_weights_[panel] + slice * slice_count(panels_.list[panel]);
    }
    int64_t first_pixel(int row) const {
        return (int64_t{row / tiling_.rows} * y_.shape.height + row % tiling_.rows * Tiling::side) * y_.shape.width;
    }

    void convolve(Tiles tiles, int index, float* scratch) const {
        const Panel& panel = panels_.list[index];
        const Spectrum v = inputs(scratch), m = sums(scratch + sums_at_, panel);
        const int points = tiling_.points();
        Lookahead lookahead(x_, y_);
        if (index + 1 == panels_.count())
            tiling_.expect_inputs(lookahead, x_, {tiles.first + tiles.count, tiles.count});
        constexpr int shallow = 64;  // with more inputs, waiting for the results' memory is a small share of the time
        if (panels_.inputs <= shallow)
            for (const View& map : ends_.maps())
                tiling_.expect_results(lookahead, map.slice(panel.first, panel.columns), tiles);
        lookahead.spread_over(int64_t{points} * tiles.count * panels_.inputs * panel.width);
        for (int slice = 0; slice < slices_; ++slice) {
            const Spectrum u = weight_points(keeps_points_ ? weights(index, slice) : scratch + points_at_, panel);
            if (!keeps_points_) transform_weights(tiling_, weights(index, slice), depth(slice), u);
            const float* next =
                slice + 1 < slices_ ? weights(index, slice + 1) : weights((index + 1) % panels_.count(), 0);
            Product product{.rows = rows_.data(),
                            .steps = indices_.data(),
                            .row_count = tiles.count,
                            .depth = depth(slice),
                            .columns = panel.width,
                            .pixels = indices_.data(),
                            .pitch = panel.width,
                            .accumulates = slice > 0,
                            .upcoming_count = keeps_points_ ? u.point_pitch : slice_count(panel) / points,
                            .lookahead = lookahead.if_needed()};
            for (int point = 0; point < points; ++point) {
                product.a = v.at(point, slice);
                product.b = u.at(tiling_.weight_point(point));
                product.c = m.at(point);
                if (keeps_points_)
                    product.upcoming = point + 1 < points ? u.at(tiling_.weight_point(point + 1)) : next;
                else
                    product.upcoming = next + point * product.upcoming_count;
                multiply(product);
            }
        }
        transform_results(tiling_, tiles, m,
                          {y_.slice(panel.first, panel.columns), ends_.residual().slice(panel.first, panel.columns),
                           ends_.bias(panel), ends_.slope()});
    }

    Team& team_;
    View x_, y_;
    bool backward_, keeps_points_;
    Tiling tiling_;
    TileBands bands_;
    Panels panels_;
    ConvolutionEnds ends_;
    int slices_, slice_depth_;
    std::vector<int> rows_, indices_;
    int64_t weights_;
    std::vector<int64_t> first_weights_;  // of each panel
    int64_t sums_at_, points_at_;         // in the scratch, after the inputs
};

}  // namespace

bool winograd_wins(const Window& window, int groups, const Shape& x, const Shape& y) {
    if (window.size != 3 || window.dilation != 1 || groups != 1 || window.stride_x != window.stride_y ||
        window.stride_x > 2)
        return false;
    // In multiply-adds of one vector. Moving a vector to or from a point takes about as long as eight.
    const int lanes = vector_unit().lanes;
    const double move = 8;
    const Tiling tiling(y, window.stride_x, 0);
    const double in_vectors = divide_up(x.channels, lanes), out_vectors = divide_up(y.channels, lanes);
    const double weights = x.channels * out_vectors, tiles = 1.0 * y.batch * tiling.rows * tiling.columns;
    const double cost = tiles * tiling.points() * (weights + move * (in_vectors + out_vectors)) +
                        weights * Tiling::weight_points * move;
    return cost < 0.9 * y.pixels() * 9 * weights;
}

Operation prepare_winograd(const Convolution& convolution, Team& team) {
    const auto winograd = std::make_shared<Winograd>(convolution, team);
    return {[winograd] { winograd->run(); }, [winograd] { winograd->pack(); }, winograd->describe()};
}

}  // namespace dusknet::cpu
