// Convolution as an implicit GEMM: rows are a band's pixels, columns a panel's channels, and the depth runs over taps
// and input channels. It takes any window and any groups.
#include <fmt/core.h>

#include <memory>

#include "cpu/bands.h"
#include "cpu/convolution.h"

namespace dusknet::cpu {
namespace {

class Direct {
public:
    Direct(const Convolution& c, Team& team)
        : team_(team),
          x_(c.x),
          y_(c.y),
          panels_(c.x.shape.channels, c.y.shape.channels, c.groups),
          bands_(c.x, c.gate, c.y.shape, c.backward ? Stencil::backward(c.window) : Stencil::forward(c.window),
                 panels_),
          ends_(c, panels_, bands_.count()),
          depth_(c.window.taps() * panels_.inputs),
          weights_(team.keep(int64_t{depth_} * panels_.total_width)) {
        for (const Phase& phase : bands_.phases())
            tables_.push_back(
                {bands_.cell_offsets(phase), bands_.tap_offsets(phase, panels_.inputs), bands_.result_pixels(phase)});
        constexpr int64_t task_steps = 16384;  // rows x depth: several microseconds
        panels_per_task_ =
            std::min<int64_t>(divide_up(task_steps, int64_t{bands_.most_cells()} * depth_), panels_.count());
        team.need_scratch(bands_.patch_count());
    }

    void pack() {
        ends_.fold();
        team_.run(panels_.count(), [&](int index, Worker&) {
            const Panel& panel = panels_.list[index];
            Block to(weights_of(panel), panel.width);
            for (const Phase& phase : bands_.phases())
                for (const Tap& tap : phase.taps) {
                    ends_.pack(panel, tap.index, 0, panels_.inputs, to);
                    to.data = to.at(panels_.inputs);
                }
        });
    }

    void run() {
        const int per_band = divide_up(panels_.count(), panels_per_task_);
        ends_.start();
        team_.run(bands_.count() * per_band, [&](int task, Worker& worker) {
            const int band = task / per_band, first = task % per_band * panels_per_task_;
            const int end = std::min(first + panels_per_task_, panels_.count());
            const float* input = bands_.input(band, worker.scratch, worker.holds == band);
            worker.holds = band;
            const Region results = bands_.results(band);
            const Region region = panels_.region(results.first_pixel, results.pixels, first, end);
            Lookahead lookahead(x_, y_);
            if (band + 1 < bands_.count()) {
                const Region next = bands_.results(band + 1);
                lookahead.add(x_, part_of(bands_.source(band + 1), task % per_band, per_band));
                for (const View& map : ends_.maps()) lookahead.add(map, part_of(next, task % per_band, per_band));
            }
            lookahead.spread_over(int64_t{bands_.most_cells()} * region.channels * depth_);
            for (int i = first; i < end; ++i) convolve(band, input, panels_.list[i], lookahead);
            ends_.finish(band, region);
        });
        ends_.end();
    }

    std::string describe() const {
        return fmt::format("{} {}", panels_.depthwise ? "depthwise" : "direct", panels_.tile());
    }

private:
    struct Tables {
        std::vector<int> cells, taps, pixels;
    };

    float* weights_of(const Panel& panel) const { return team_.kept(weights_) + int64_t{depth_} * panel.widths_before; }

    void convolve(int band, const float* input, const Panel& panel, Lookahead& lookahead) const {
        constexpr int most_depth = 384;
        Region region = bands_.results(band);
        region.first_channel = panel.first;
        const Block y(y_, region), residual(ends_.residual(), region);
        const float *weights = weights_of(panel), *first_weights = team_.kept(weights_);
        const float* end_of_weights = first_weights + int64_t{depth_} * panels_.total_width;
        for (size_t phase = 0; phase < tables_.size(); ++phase) {
            const Tables& tables = tables_[phase];
            const int depth = static_cast<int>(tables.taps.size());
            const int slices = std::max(1, divide_up(depth, most_depth)), slice_depth = divide_up(depth, slices);
            for (int slice = 0; slice < slices; ++slice) {
                Product product{.a = input + panel.first_input,
                                .rows = tables.cells.data(),
                                .steps = tables.taps.data() + slice * slice_depth,
                                .row_count = bands_.cells(band, bands_.phases()[phase]),
                                .depth = std::min(slice_depth, depth - slice * slice_depth),
                                .depthwise = panels_.depthwise,
                                .b = weights,
                                .columns = panel.columns,
                                .c = y.data,
                                .pixels = tables.pixels.data(),
                                .pitch = y.pitch,
                                .accumulates = slice > 0,
                                .lookahead = lookahead.if_needed()};
                if (slice + 1 == slices) {
                    product.bias = ends_.bias(panel);
                    product.slope = ends_.slope();
                    product.residual = residual.data;
                    product.residual_pitch = residual.pitch;
                }
                weights += product.depth * panel.width;
                product.upcoming = weights < end_of_weights ? weights : first_weights;
                product.upcoming_count = slice_depth * panel.width;
                multiply(product);
            }
        }
    }

    Team& team_;
    View x_, y_;
    Panels panels_;
    Bands bands_;
    ConvolutionEnds ends_;
    int depth_;
    int64_t weights_;  // [panel][phase][tap][input][panel's width]
    std::vector<Tables> tables_;
    int panels_per_task_;
};

}  // namespace

Operation prepare_direct(const Convolution& convolution, Team& team) {
    const auto direct = std::make_shared<Direct>(convolution, team);
    return {[direct] { direct->run(); }, [direct] { direct->pack(); }, direct->describe()};
}

}  // namespace dusknet::cpu
