#include "train/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/drawing.h"

namespace dusknet {
namespace {

constexpr int width = 1000, height = 600, text = 15;
constexpr int left = 70, right = width - 70, top = 50, bottom = height - 55;
constexpr Rgb grid{228, 228, 228}, ink{60, 60, 60}, blue{30, 90, 200}, pale_blue{190, 210, 240}, red{200, 50, 40};

using Point = TrainingChart::Point;

// Steps to columns, and a share of the height to rows.
struct Axes {
    int last_step;

    int column(int64_t step) const { return left + static_cast<int>((right - left) * step / last_step); }
    static int row(double share) { return bottom - static_cast<int>(std::lround((bottom - top) * share)); }
};

// The nth of ..., 0.5, 1, 2, 5, 10, ..., with 1 as the 0th.
double round_number(int n) {
    constexpr double leading[] = {1, 2, 5};
    const int decade = static_cast<int>(std::floor(n / 3.0));
    return leading[n - 3 * decade] * std::pow(10.0, decade);
}

int first_round_number_above(double value) {
    int n = 3 * static_cast<int>(std::floor(std::log10(value)));
    while (round_number(n) <= value) ++n;
    return n;
}

void draw_steps(ColourImage& image, Axes axes) {
    const auto spacing =
        static_cast<int64_t>(round_number(first_round_number_above(std::max(0.9, axes.last_step / 10.5))));
    for (int64_t step = 0; step <= axes.last_step; step += spacing) {
        draw_line(image, {axes.column(step), top}, {axes.column(step), bottom}, 1, grid);
        draw_text(image, {axes.column(step), bottom + 6}, std::to_string(step), text, ink, 0.5F);
    }
    draw_text(image, {(left + right) / 2, bottom + 28}, "step", text, ink, 0.5F);
}

void draw_losses(ColourImage& image, Axes axes, std::vector<Point> losses) {
    std::erase_if(losses, [](Point point) { return !(point.value > 0) || std::isinf(point.value); });
    if (losses.empty()) return;
    const auto [least, most] = std::ranges::minmax(losses, {}, &Point::value);
    const int lowest = first_round_number_above(least.value) - 1, highest = first_round_number_above(most.value);
    const auto row = [&](double loss) {
        return Axes::row(std::log(loss / round_number(lowest)) /
                         std::log(round_number(highest) / round_number(lowest)));
    };
    for (int n = lowest; n <= highest; n += 1 + (highest - lowest) / 20) {
        const int y = row(round_number(n));
        draw_line(image, {left, y}, {right, y}, 1, grid);
        draw_text(image, {left - 6, y - text / 2}, fmt::format("{:g}", round_number(n)), text, blue, 1);
    }
    const auto trace = [&](float weight, int thickness, Rgb colour) {
        float average = losses[0].value;
        Pixel previous{axes.column(losses[0].step), row(average)};
        for (const Point& point : losses) {
            average += weight * (point.value - average);
            const Pixel next{axes.column(point.step), row(std::max(average, least.value))};
            draw_line(image, previous, next, thickness, colour);
            previous = next;
        }
    };
    trace(1, 1, pale_blue);
    trace(std::min(1.F, 100.F / losses.size()), 2, blue);  // averaged over about a hundredth of the run
    draw_text(image, {left, top - 24}, fmt::format("loss {:.4g}", losses.back().value), text, blue);
}

void draw_maps(ColourImage& image, Axes axes, const std::vector<Point>& maps) {
    if (maps.empty()) return;
    for (int percent = 0; percent <= 100; percent += 10) {
        const int y = Axes::row(percent / 100.0);
        draw_line(image, {right, y}, {right + 4, y}, 1, ink);
        draw_text(image, {right + 8, y - text / 2}, fmt::format("{}%", percent), text, red);
    }
    const auto place = [&](Point point) { return Pixel{axes.column(point.step), Axes::row(point.value)}; };
    for (size_t i = 0; i < maps.size(); ++i) {
        if (i > 0) draw_line(image, place(maps[i - 1]), place(maps[i]), 1, red);
        draw_line(image, place(maps[i]), place(maps[i]), 5, red);
    }
    const Point best = std::ranges::max(maps, {}, &Point::value);
    draw_text(image, {right, top - 24},
              fmt::format("mAP {:.1f}%, best {:.1f}% at step {}", 100 * maps.back().value, 100 * best.value, best.step),
              text, red, 1);
}

}  // namespace

ColourImage draw_chart(const TrainingChart& chart) {
    ColourImage image(width, height, 3, 255);
    const Axes axes{std::max({1, chart.last_step, chart.losses.empty() ? 0 : chart.losses.back().step})};
    draw_text(image, {width / 2, 8}, chart.title, text + 4, ink, 0.5F);
    draw_steps(image, axes);
    draw_losses(image, axes, chart.losses);
    for (const int x : {left, right}) draw_line(image, {x, top}, {x, bottom}, 1, ink);
    draw_line(image, {left, bottom}, {right, bottom}, 1, ink);
    draw_maps(image, axes, chart.maps);
    return image;
}

}  // namespace dusknet
