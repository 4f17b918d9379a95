#include "train/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/plot.h"

namespace dusknet {
namespace {

constexpr int width = 1000, height = 600;
constexpr Rgb pale_blue{190, 210, 240};

using Point = TrainingChart::Point;

// A running mean, in which each value has this weight.
std::vector<Plot::Point> smoothed(const std::vector<Point>& points, double weight) {
    std::vector<Plot::Point> line;
    for (const auto [step, value] : points) {
        const double before = line.empty() ? value : line.back().y;
        line.push_back({double(step), (1 - weight) * before + weight * value});
    }
    return line;
}

void draw_losses(Plot plot, std::vector<Point> losses) {
    std::erase_if(losses, [](Point point) { return !(point.value > 0) || std::isinf(point.value); });
    if (losses.empty()) return plot.draw_axes();
    const auto [least, most] = std::ranges::minmax(losses, {}, &Point::value);
    plot.up = logarithmic_axis(least.value, most.value);
    plot.up.title = fmt::format("loss {:.4g}", losses.back().value);
    plot.up.colour = plot_blue;
    plot.draw_axes();
    plot.draw_curve(smoothed(losses, 1), 1, pale_blue);
    plot.draw_curve(smoothed(losses, std::min(1.0, 100.0 / losses.size())), 2, plot_blue);  // a hundredth of the run
}

void draw_maps(Plot plot, const std::vector<Point>& maps) {
    if (maps.empty()) return;
    const Point best = std::ranges::max(maps, {}, &Point::value);
    plot.up = {.title = fmt::format("mAP {:.1f}%, best {:.1f}% at step {}", 100 * maps.back().value, 100 * best.value,
                                    best.step),
               .colour = plot_red,
               .is_percent = true};
    plot.draw_right_axis();
    const std::vector<Plot::Point> line = smoothed(maps, 1);
    plot.draw_curve(line, 1.5F, plot_red);
    for (const Plot::Point point : line) plot.draw_marker(point, 6, plot_red);
}

}  // namespace

ColourImage draw_chart(const TrainingChart& chart) {
    ColourImage page(width, height, 3, 255);
    // At least six steps, or the axis would be marked in halves.
    const int last_step = std::max({6, chart.last_step, chart.losses.empty() ? 0 : chart.losses.back().step});
    const Plot plot{page, 70, 50, width - 70, height - 55, {.high = double(last_step), .title = "step"}};
    draw_text(page, {width / 2, 8}, chart.title, plot_text + 4, plot_ink, 0.5F);
    draw_losses(plot, chart.losses);
    draw_maps(plot, chart.maps);
    return page;
}

}  // namespace dusknet
