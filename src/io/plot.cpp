#include "io/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace dusknet {
namespace {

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

std::string tick_text(const Axis& axis, double value) {
    return axis.is_percent ? fmt::format("{:g}%", 100 * value) : fmt::format("{:.10g}", value);
}

Pen place(const Plot& plot, Plot::Point point) {
    return {float(plot.left + (plot.right - plot.left) * plot.across.share(point.x)),
            float(plot.bottom - (plot.bottom - plot.top) * plot.up.share(point.y))};
}

Pixel pixel(const Plot& plot, Plot::Point point) {
    const auto [x, y] = place(plot, point);
    return {static_cast<int>(std::lround(x)), static_cast<int>(std::lround(y))};
}

}  // namespace

double Axis::share(double value) const {
    value = std::clamp(value, low, high);
    return is_logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

std::vector<double> Axis::ticks() const {
    constexpr double slack = 1.000001;  // the ends may be round numbers, rounded otherwise
    std::vector<double> values;
    if (is_logarithmic) {
        const int first = first_round_number_above(low / slack), end = first_round_number_above(high * slack);
        for (int n = first; n < end; n += 1 + (end - first) / 20) values.push_back(round_number(n));
        return values;
    }
    const double spacing = round_number(first_round_number_above((high - low) / 10.5));
    for (int n = static_cast<int>(std::ceil(low / spacing)); n * spacing <= high * slack; ++n)
        values.push_back(n * spacing);
    return values;
}

Axis logarithmic_axis(double least, double most) {
    return {round_number(first_round_number_above(least) - 1), round_number(first_round_number_above(most)), true};
}

void Plot::draw_axes() const {
    for (const double value : across.ticks()) {
        const int x = pixel(*this, {value, up.low}).x;
        draw_line(page, {x, top}, {x, bottom}, 1, plot_grid);
        draw_text(page, {x, bottom + 8}, tick_text(across, value), plot_text, across.colour, 0.5F);
    }
    for (const double value : up.ticks()) {
        const int y = pixel(*this, {across.low, value}).y;
        draw_line(page, {left, y}, {right, y}, 1, plot_grid);
        draw_text(page, {left - 6, y - plot_text / 2}, tick_text(up, value), plot_text, up.colour, 1);
    }
    draw_line(page, {left, top}, {left, bottom}, 1, plot_ink);
    draw_line(page, {left, bottom}, {right, bottom}, 1, plot_ink);
    draw_text(page, {(left + right) / 2, bottom + 28}, across.title, plot_text, across.colour, 0.5F);
    draw_text(page, {left, top - 24}, up.title, plot_text, up.colour);
}

void Plot::draw_right_axis() const {
    draw_line(page, {right, top}, {right, bottom}, 1, plot_ink);
    for (const double value : up.ticks()) {
        const int y = pixel(*this, {across.low, value}).y;
        draw_line(page, {right, y}, {right + 4, y}, 1, plot_ink);
        draw_text(page, {right + 8, y - plot_text / 2}, tick_text(up, value), plot_text, up.colour);
    }
    draw_text(page, {right, top - 24}, up.title, plot_text, up.colour, 1);
}

void Plot::draw_curve(std::span<const Point> points, float thickness, Rgb colour) const {
    std::vector<Pen> path(points.size());
    std::ranges::transform(points, path.begin(), [&](Point point) { return place(*this, point); });
    draw_path(page, path, thickness, colour);
}

void Plot::draw_marker(Point point, float diameter, Rgb colour) const { draw_curve({&point, 1}, diameter, colour); }

}  // namespace dusknet
