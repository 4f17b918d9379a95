// Axes, grids and lines on a white page, for the training chart and the evaluation's curves.
#pragma once
#include <string>
#include <vector>

#include "io/drawing.h"

namespace dusknet {

constexpr int plot_text = 15;  // pixels high
constexpr Rgb plot_ink{60, 60, 60}, plot_grid{228, 228, 228}, plot_blue{30, 90, 200}, plot_red{200, 50, 40};

struct Axis {
    double low = 0, high = 1;
    bool is_logarithmic = false;
    std::string title;
    Rgb colour = plot_ink;
    bool is_percent = false;  // its values are fractions, and are marked as percentages

    // How far along it a value lies. One beyond an end lies at that end.
    double share(double value) const;
    std::vector<double> ticks() const;  // round numbers
};

// A logarithmic axis between round numbers, around these positive values.
Axis logarithmic_axis(double least, double most);

// A rectangle of a page, which must outlive it, with a scale in each direction.
struct Plot {
    struct Point {
        double x, y;
    };

    ColourImage& page;
    int left, top, right, bottom;
    Axis across, up;

    void draw_axes() const;        // with the grid; the numbers stand below and at the left
    void draw_right_axis() const;  // `up` alone, for a second scale over another plot's grid
    void draw_curve(std::span<const Point> points, float thickness, Rgb colour) const;
    void draw_marker(Point point, float diameter, Rgb colour) const;
};

}  // namespace dusknet
