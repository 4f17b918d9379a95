// The gradient of a kernel as GEMMs whose rows are input channels, whose columns are a panel's filters, and whose depth
// runs over pixels, or over Winograd's tiles.
#include <fmt/core.h>

#include <memory>

#include "cpu/bands.h"
#include "cpu/convolution.h"
#include "cpu/transpose.h"
#include "cpu/winograd_transforms.h"

namespace dusknet::cpu {
namespace {

// The batch is cut into shares. Each has sums of its own in the workspace, and they are added in order.
class Shares {
public:
    Shares(const step::ConvolveBackKernel& step, const Panels& panels, int tasks_each, int most, Team& team)
        : team_(team), dkernel_(step.dkernel), panels_(panels), rows_(step.window.taps() * panels.inputs) {
        const int wanted_tasks = 16, pixels_each = 1024;
        const int64_t affordable = std::max<int64_t>(step.dy.shape.pixels() / pixels_each, tasks_each < 4 ? 2 : 1);
        count_ = std::min<int64_t>({affordable, most, divide_up(wanted_tasks, tasks_each)});
        if (count_ > 1) count_ -= count_ % 2;  // cores come in even numbers
        team.need_workspace(int64_t{count_} * panels.total_width * rows_);
    }

    int count() const { return count_; }
    int first_of(int items, int share) const { return static_cast<int>(int64_t{items} * share / count_); }
    // [tap][input][the panel's width]
    float* sums(int share, const Panel& panel) const {
        return team_.workspace() + (int64_t{share} * panels_.total_width + panel.widths_before) * rows_;
    }

    void add_to_gradient() const {
        constexpr int block_rows = 64;
        const int blocks = divide_up(rows_, block_rows);
        team_.run(panels_.count() * blocks, [&](int task, Worker&) {
            const Panel& panel = panels_.list[task / blocks];
            const int first = task % blocks * block_rows, rows = std::min(block_rows, rows_ - first);
            const auto block = [&](int share) { return Block(sums(share, panel) + first * panel.width, panel.width); };
            for (int share = 1; share < count_; ++share)
                transform({block(0), block(0), {}, block(share)}, rows, panel.width);
            const Block filters(dkernel_.at<float>(), rows_);
            add_transposed(block(0), {filters.at(panel.first, first), rows_}, rows, panel.columns);
        });
    }

private:
    Team& team_;
    View dkernel_;
    const Panels& panels_;
    int rows_, count_;
};

class DirectGradient {
public:
    DirectGradient(const step::ConvolveBackKernel& step, Team& team)
        : team_(team),
          x_(step.x),
          dy_(step.dy),
          panels_(step.x.shape.channels, step.dy.shape.channels, step.groups),
          bands_(step.x, {}, step.dy.shape, Stencil::forward(step.window), panels_),
          cells_(bands_.cell_offsets(bands_.phases()[0])),
          taps_(bands_.tap_offsets(bands_.phases()[0], panels_.inputs)),
          rows_(multiples(1, static_cast<int>(taps_.size()))),
          // One group does too little with a patch to pay for copying it.
          tasks_each_(step.groups > 1 ? 1 : panels_.count()),
          shares_(step, panels_, tasks_each_, bands_.count(), team),
          patch_at_(bands_.most_cells() * panels_.list[0].width) {
        team.need_scratch(patch_at_ + bands_.patch_count());
    }

    void run() {
        const int panels_each = panels_.count() / tasks_each_;
        team_.run(shares_.count() * tasks_each_, [&](int task, Worker& worker) {
            const int share = task / tasks_each_, first_panel = task % tasks_each_ * panels_each;
            const int first = shares_.first_of(bands_.count(), share),
                      end = shares_.first_of(bands_.count(), share + 1);
            for (int band = first; band < end; ++band) {
                const float* input = bands_.input(band, worker.scratch + patch_at_, worker.holds == band);
                worker.holds = band;
                Lookahead lookahead(x_, dy_);
                if (band + 1 < bands_.count()) {
                    const Region next = bands_.results(band + 1);
                    lookahead.add(x_, bands_.source(band + 1));
                    lookahead.add(
                        dy_, panels_.region(next.first_pixel, next.pixels, first_panel, first_panel + panels_each));
                }
                lookahead.spread_over(std::ssize(cells_) * std::ssize(taps_) * panels_.total_width / tasks_each_);
                for (int i = first_panel; i < first_panel + panels_each; ++i)
                    add_band(band, input, panels_.list[i], worker.scratch, shares_.sums(share, panels_.list[i]),
                             band > first, lookahead);
            }
        });
        shares_.add_to_gradient();
    }

    std::string describe() const {
        return fmt::format("{} {}, {} shares", panels_.depthwise ? "depthwise" : "direct", panels_.tile(),
                           shares_.count());
    }

private:
    void add_band(int band, const float* input, const Panel& panel, float* scratch, float* sums, bool accumulates,
                  Lookahead& lookahead) const {
        Region region = bands_.results(band);
        region.first_channel = panel.first;
        Block dy(dy_, region);
        if (dy.pitch != panel.width || panel.columns != panel.width) {
            copy_padded(dy, {scratch, panel.width}, region.pixels, panel.columns);
            dy.data = scratch;
        }
        multiply({.a = input + panel.first_input,
                  .rows = taps_.data(),
                  .steps = cells_.data(),
                  .row_count = static_cast<int>(taps_.size()),
                  .depth = region.pixels,
                  .depthwise = panels_.depthwise,
                  .b = dy.data,
                  .columns = panel.width,
                  .c = sums,
                  .pixels = rows_.data(),
                  .pitch = panel.width,
                  .accumulates = accumulates,
                  .lookahead = lookahead.if_needed()});
    }

    Team& team_;
    View x_, dy_;
    Panels panels_;
    Bands bands_;
    std::vector<int> cells_, taps_, rows_;
    int tasks_each_;
    Shares shares_;
    int patch_at_;  // in the scratch, after dy
};

class WinogradGradient {
public:
    WinogradGradient(const step::ConvolveBackKernel& step, Team& team)
        : team_(team),
          step_(step),
          tiling_(step.dy.shape, step.window.stride_x, step.window.padding),
          tiles_(step.dy.shape.batch * tiling_.rows * tiling_.columns),
          panels_(step.x.shape.channels, step.dy.shape.channels, 1),
          shares_(step, panels_, panels_.count(), tiles_, team),
          input_width_(round_up(panels_.inputs, vector_unit().lanes)),
          channels_(multiples(1, panels_.inputs)) {
        const int each = divide_up(tiles_, shares_.count());
        most_tiles_ = divide_up(each, divide_up(each, 48));
        steps_ = multiples(input_width_, most_tiles_);
        const Spectra spectra = spectra_in(nullptr, panels_.list[0]);
        team.need_scratch(spectra.x.slice_pitch + spectra.dy.slice_pitch + spectra.sums.slice_pitch);
    }

    void run() {
        team_.run(shares_.count() * panels_.count(), [&](int task, Worker& worker) {
            add_share(task / panels_.count(), panels_.list[task % panels_.count()], worker);
        });
        shares_.add_to_gradient();
    }

    std::string describe() const {
        return fmt::format("winograd {}, {} tiles, {} shares", panels_.tile(), most_tiles_, shares_.count());
    }

private:
    struct Spectra {
        Spectrum x, dy, sums;
    };

    Spectra spectra_in(float* scratch, const Panel& panel) const {
        const Spectrum x(scratch, tiling_.points(), most_tiles_, input_width_);
        const Spectrum dy(x.end(), tiling_.points(), most_tiles_, panel.width);
        return {x, dy, {dy.end(), Tiling::weight_points, panels_.inputs, panel.width}};
    }

    void add_share(int share, const Panel& panel, Worker& worker) const {
        const auto [x, dy, sums] = spectra_in(worker.scratch, panel);
        const int start = shares_.first_of(tiles_, share), end = shares_.first_of(tiles_, share + 1);
        uint64_t started = 0;  // a bit for each point of the sums
        for (int first = start; first < end; first += most_tiles_) {
            const Tiles tiles{first, std::min(most_tiles_, end - first)};
            if (worker.holds != first) transform_inputs(tiling_, tiles, step_.x, x);
            worker.holds = first;
            const View filters = step_.dy.slice(panel.first, panel.columns);
            transform_results_back(tiling_, tiles, filters, dy);
            Lookahead lookahead(step_.x, step_.dy);
            tiling_.expect_inputs(lookahead, step_.x, {first + tiles.count, most_tiles_});
            tiling_.expect_results(lookahead, filters, {first + tiles.count, most_tiles_});
            lookahead.spread_over(int64_t{tiling_.points()} * tiles.count * panels_.inputs * panel.width);
            for (int point = 0; point < tiling_.points(); ++point) {
                const int target = tiling_.weight_point(point);
                multiply({.a = x.at(point),
                          .rows = channels_.data(),
                          .steps = steps_.data(),
                          .row_count = panels_.inputs,
                          .depth = tiles.count,
                          .b = dy.at(point),
                          .columns = panel.width,
                          .c = sums.at(target),
                          .pixels = channels_.data(),
                          .pitch = panel.width,
                          .accumulates = (started >> target & 1) != 0,
                          .upcoming = x.at(point + 1),
                          .upcoming_count = x.point_pitch,
                          .lookahead = lookahead.if_needed()});
                started |= uint64_t{1} << target;
            }
        }
        transform_weights_back(tiling_, sums, panels_.inputs, shares_.sums(share, panel));
    }

    Team& team_;
    step::ConvolveBackKernel step_;
    Tiling tiling_;
    int tiles_;
    Panels panels_;
    Shares shares_;
    int input_width_, most_tiles_;
    std::vector<int> channels_, steps_;
};

template <class Gradient>
Operation prepare_as(const step::ConvolveBackKernel& step, Team& team) {
    const auto gradient = std::make_shared<Gradient>(step, team);
    return {[gradient] { gradient->run(); }, {}, gradient->describe()};
}

}  // namespace

Operation prepare(const step::ConvolveBackKernel& step, Team& team) {
    return winograd_wins(step.window, step.groups, step.x.shape, step.dy.shape)
               ? prepare_as<WinogradGradient>(step, team)
               : prepare_as<DirectGradient>(step, team);
}

}  // namespace dusknet::cpu
