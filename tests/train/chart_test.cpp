#include "train/chart.h"

#include <cmath>

#include "support/harness.h"

namespace dusknet {
namespace {

// The mean row of the column's strongly blue (2) or red (0) pixels within the axes.
double row_of(const ColourImage& image, int x, int channel) {
    double sum = 0, count = 0;
    for (int y = 50; y < 545; ++y)
        if (image.at(x, y)[channel] > image.at(x, y)[2 - channel] + 100) sum += y, ++count;
    return sum / count;
}

TEST_CASE("the chart shows a falling loss and a rising mAP") {
    TrainingChart chart{.title = "tiny", .last_step = 1000, .maps = {{250, 0.2F}, {500, 0.5F}, {750, 0.9F}}};
    for (int step = 1; step <= 800; ++step) chart.losses.push_back({step, 100.F / step});
    const ColourImage image = draw_chart(chart);
    CHECK(row_of(image, 200, 2) < row_of(image, 600, 2));
    CHECK(std::isnan(row_of(image, 850, 2)));
    CHECK(std::abs(row_of(image, 500, 0) - (50 + 545) / 2.0) < 2);
}

TEST_CASE("the chart of a run with no usable loss is still drawn") {
    CHECK(draw_chart({}).width == 1000);
    CHECK(draw_chart({.losses = {{1, NAN}, {2, 0}, {3, INFINITY}, {4, 1}}}).width == 1000);
}

}  // namespace
}  // namespace dusknet
