// The gradient of a kernel as an implicit GEMM: rows are taps and input channels, columns a panel's filters, and the
// depth runs over pixels. The batch is cut into shares, whose sums are added in order.
#include <fmt/core.h>

#include <memory>

#include "cpu/bands.h"
#include "cpu/channelwise.h"
#include "cpu/operation.h"
#include "cpu/panels.h"
#include "cpu/transpose.h"

namespace dusknet::cpu {
namespace {

class KernelGradient {
public:
    KernelGradient(const step::ConvolveBackKernel& step, Team& team)
        : team_(team),
          step_(step),
          panels_(step.x.shape.channels, step.dy.shape.channels, step.groups),
          bands_(step.x, {}, step.dy.shape, Stencil::forward(step.window), panels_.channel_multiple()),
          cells_(bands_.cell_offsets(bands_.phases()[0])),
          taps_(bands_.tap_offsets(bands_.phases()[0], panels_.inputs)),
          rows_(multiples(1, static_cast<int>(taps_.size()))),
          // A narrow panel does too little with a patch to pay for copying it.
          panels_per_task_(panels_.depthwise || step.groups > 1 ? panels_.count() : 1),
          per_share_(panels_.count() / panels_per_task_) {
        constexpr int wanted_tasks = 32, fewest_pixels = 1024;
        const int most = std::min(bands_.count(), divide_up(wanted_tasks, per_share_));
        shares_ = std::clamp<int64_t>(step.dy.shape.pixels() / fewest_pixels, 1, most);
        team.need_scratch(bands_.most_cells() * panels_.list[0].width + bands_.patch_count());
        team.need_workspace(shares_ * share_count());
    }

    void run() {
        team_.run(shares_ * per_share_, [&](int task, Worker& worker) {
            const int share = task / per_share_, first_panel = task % per_share_ * panels_per_task_;
            const int first = bands_.count() * share / shares_, end = bands_.count() * (share + 1) / shares_;
            float* patch = worker.scratch + bands_.most_cells() * panels_.list[0].width;
            for (int band = first; band < end; ++band) {
                const float* input = bands_.input(band, patch, worker.holds == band);
                worker.holds = band;
                for (int i = first_panel; i < first_panel + panels_per_task_; ++i)
                    add_band(band, input, panels_.list[i], worker.scratch, share, band > first);
            }
        });
        const int blocks = divide_up(row_count(), block_rows);
        team_.run(panels_.count() * blocks,
                  [&](int task, Worker&) { collect(panels_.list[task / blocks], task % blocks * block_rows); });
    }

    std::string describe() const {
        const int width = panels_.list[0].width;
        return fmt::format("{} {}x{}, {} shares", panels_.depthwise ? "depthwise" : "direct", tile_rows(width), width,
                           shares_);
    }

private:
    static constexpr int block_rows = 64;

    int row_count() const { return static_cast<int>(taps_.size()); }
    int64_t share_count() const { return int64_t{row_count()} * panels_.total_width; }
    Block sums(int share, const Panel& panel) const {
        return {team_.workspace() + share * share_count() + int64_t{row_count()} * panel.widths_before, panel.width};
    }

    void add_band(int band, const float* input, const Panel& panel, float* dy, int share, bool accumulates) const {
        Region region = bands_.results(band);
        region.first_channel = panel.first;
        copy_padded({step_.dy, region}, {dy, panel.width}, region.pixels, panel.columns);
        multiply({.a = input + panel.first_input,
                  .rows = taps_.data(),
                  .steps = cells_.data(),
                  .row_count = row_count(),
                  .depth = region.pixels,
                  .depthwise = panels_.depthwise,
                  .b = dy,
                  .columns = panel.width,
                  .c = sums(share, panel).data,
                  .pixels = rows_.data(),
                  .pitch = panel.width,
                  .accumulates = accumulates});
    }

    void collect(const Panel& panel, int first_row) const {
        const int rows = std::min(block_rows, row_count() - first_row);
        const auto block = [&](int share) { return Block(sums(share, panel).at(first_row), panel.width); };
        for (int share = 1; share < shares_; ++share) transform({block(0), block(0), {}, block(share)}, rows, panel.width);
        const Block filters(step_.dkernel.at<float>(), row_count());
        add_transposed(block(0), {filters.at(panel.first, first_row), filters.pitch}, rows, panel.columns);
    }

    Team& team_;
    step::ConvolveBackKernel step_;
    Panels panels_;
    Bands bands_;
    std::vector<int> cells_, taps_, rows_;
    int panels_per_task_, per_share_, shares_;
};

}  // namespace

Operation prepare(const step::ConvolveBackKernel& step, Team& team) {
    const auto gradient = std::make_shared<KernelGradient>(step, team);
    return {[gradient] { gradient->run(); }, {}, gradient->describe()};
}

}  // namespace dusknet::cpu
