#include "detect/feature_pictures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/plot.h"

namespace dusknet {
namespace {

constexpr int margin = 12, heading = 62;

struct Tile {
    std::string caption;
    ColourImage picture;
};

ColourImage headed_page(int width, int height, const std::string& title, std::string_view note) {
    ColourImage page(width, heading + height, 3, 255);
    draw_text(page, {margin, 10}, title, plot_text + 4, black);
    draw_text(page, {margin, 34}, note, plot_text, plot_ink);
    return page;
}

// From black to pale yellow, between the 1st and 99th percentiles, so that a few peaks do not darken the rest.
ColourImage heat_picture(const Image<float>& plane) {
    constexpr Rgb heat[] = {{5, 5, 20}, {80, 20, 110}, {185, 55, 85}, {248, 140, 20}, {252, 250, 170}};
    std::vector<float> sorted = plane.pixels;
    std::erase_if(sorted, [](float value) { return !std::isfinite(value); });
    std::ranges::sort(sorted);
    ColourImage picture(plane.width, plane.height, 3);
    if (sorted.empty()) return picture;
    const float low = sorted[sorted.size() / 100], high = sorted[sorted.size() - 1 - sorted.size() / 100];
    for (size_t i = 0; i < plane.pixels.size(); ++i) {
        const float share = (plane.pixels[i] - low) / ((high > low ? high : sorted.back()) - low);
        std::ranges::copy(blend(heat, smaller(larger(share, 0), 1)), &picture.pixels[3 * i]);
    }
    return picture;
}

// `value` takes one pixel's channels.
template <class Value>
Image<float> plane_of(const Image<float>& map, Value value) {
    Image<float> plane(map.width, map.height, 1);
    for (size_t i = 0; i < plane.pixels.size(); ++i) plane.pixels[i] = value(&map.pixels[i * map.channels]);
    return plane;
}

ColourImage whole_picture(const NamedMap& layer) {
    const Image<float>& map = *layer.map;
    if (!layer.is_input)
        return heat_picture(plane_of(map, [&](const float* values) {
            return std::sqrt(std::inner_product(values, values + map.channels, values, 0.F) / map.channels);
        }));
    ColourImage picture(map.width, map.height, 3);
    for (size_t i = 0; i < picture.pixels.size(); ++i)
        picture.pixels[i] = 255 * std::clamp(map.pixels[i / 3 * map.channels + i % 3 % map.channels], 0.F, 1.F);
    return picture;
}

// By falling variance over the map.
std::vector<int> liveliest_channels(const Image<float>& map) {
    std::vector<double> sums(map.channels), squares(map.channels);
    for (size_t i = 0; i < map.pixels.size(); ++i) {
        sums[i % map.channels] += map.pixels[i];
        squares[i % map.channels] += double{map.pixels[i]} * map.pixels[i];
    }
    std::vector<int> order(map.channels);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int c) {
        return std::pair(std::fmin(sums[c] * sums[c] / (map.width * map.height) - squares[c], 0), c);
    });
    return order;
}

// The first tile gives all of them their proportions. Few tiles are drawn larger than many.
ColourImage draw_tiles(std::span<const Tile> tiles, const std::string& title, std::string_view note) {
    constexpr int page_width = 1600, gap = 6, caption = plot_text + 4;
    const ColourImage& first = tiles[0].picture;
    const double proportions = std::clamp(double(first.height) / first.width, 0.1, 10.0);
    const int count = static_cast<int>(tiles.size());
    const int columns = std::clamp(static_cast<int>(std::ceil(std::sqrt(1.4 * count * proportions))), 4, 10);
    const int width = (page_width - 2 * margin + gap) / columns - gap, height = static_cast<int>(width * proportions);
    const int row_height = caption + height + gap;
    ColourImage page = headed_page(page_width, divide_up(count, columns) * row_height + margin, title, note);
    for (int i = 0; i < count; ++i) {
        ColourImage cell(width, caption + height, 3, 255);  // which cuts a long caption short
        draw_text(cell, {0, 2}, tiles[i].caption, plot_text, plot_ink);
        paste(cell, {0, caption}, resized(tiles[i].picture, width, height));
        paste(page, {margin + i % columns * (width + gap), heading + i / columns * row_height}, cell);
    }
    return page;
}

void draw_join(ColourImage& page, int top, const NamedGates& it) {
    constexpr Rgb colours[] = {{213, 94, 0}, {0, 114, 178}};
    constexpr int bar = 400, height = 90;
    const GateShare share = gate_share(it.join, it.gates);
    const int split = static_cast<int>(std::lround(bar * share.of_first()));
    draw_text(page, {margin, top - 24}, it.name, plot_text + 2, black);
    fill_rectangle(page, {margin, top + 24}, split, 42, colours[0]);
    fill_rectangle(page, {margin + split, top + 24}, bar - split, 42, colours[1]);
    draw_line(page, {margin + bar / 2, top + 18}, {margin + bar / 2, top + 72}, 1, black);

    // Each stream's gates from the most open to the most closed, so that streams of any width can be compared.
    const Plot plot{page, margin + bar + 70, top, page.width - 2 * margin, top + height};
    for (const auto& [value, text] : {std::pair(0, "0"), std::pair(1, "0.5"), std::pair(2, "1")}) {
        const int y = plot.bottom - value * height / 2;
        draw_line(page, {plot.left, y}, {plot.right, y}, 1, plot_grid);
        draw_text(page, {plot.left - 6, y - plot_text / 2}, text, plot_text, plot_ink, 1);
    }
    for (const int side : {0, 1}) {
        std::vector<float> gates;
        for (size_t channel = 0; channel < it.gates.size(); ++channel)
            if (it.join.is_second[channel] == (side == 1)) gates.push_back(larger(it.gates[channel], 0));
        std::ranges::sort(gates, std::greater());
        std::vector<Plot::Point> steps;
        const double step_width = 1.0 / double(gates.size());
        for (size_t i = 0; i < gates.size(); ++i)
            steps.insert(steps.end(), {{i * step_width, gates[i]}, {(i + 1) * step_width, gates[i]}});
        plot.draw_curve(steps, 2, colours[side]);

        const std::string name = stream_name(side == 0 ? it.join.first : it.join.second);
        const int x = margin + side * bar;
        draw_text(page, {x, top + 2}, fmt::format("{} {:.0f}%", name, 100 * std::abs(side - share.of_first())),
                  plot_text + 2, colours[side], float(side));
        draw_text(page, {x, top + 70},
                  fmt::format("{} gates, mean {:.2f}", gates.size(), side == 0 ? share.first : share.second), plot_text,
                  plot_ink, float(side));
    }
}

}  // namespace

const char* stream_name(Source source) {
    constexpr const char* names[] = {"colour", "depth", "disparity", "image"};
    return names[static_cast<int>(source)];
}

ColourImage draw_overview(std::span<const NamedMap> maps, const std::string& title) {
    std::vector<Tile> tiles;
    for (const NamedMap& layer : maps) tiles.push_back({layer.name, whole_picture(layer)});
    return draw_tiles(tiles, title,
                      "The root mean square of each layer's channels. Each tile has its own scale: light is strong.");
}

ColourImage draw_channels(const NamedMap& layer, std::span<const NamedMap> inputs, int most, const std::string& title) {
    const Image<float>& map = *layer.map;
    std::vector<int> channels = liveliest_channels(map);
    channels.resize(std::min(most, map.channels));
    std::ranges::sort(channels);
    std::vector<Tile> tiles;
    for (const NamedMap& input : inputs) tiles.push_back({input.name, whole_picture(input)});
    tiles.push_back({"all channels", whole_picture(layer)});
    for (const int channel : channels)
        tiles.push_back({fmt::format("channel {}", channel),
                         heat_picture(plane_of(map, [&](const float* values) { return values[channel]; }))});
    return draw_tiles(
        tiles, title,
        fmt::format("{}x{}, {}. Each tile has its own scale: light is high.", map.width, map.height,
                    most < map.channels ? fmt::format("the {} of {} channels that vary most", most, map.channels)
                                        : "every channel"));
}

ColourImage draw_gates(std::span<const NamedGates> joins, const std::string& title) {
    constexpr int row_height = 140;
    ColourImage page = headed_page(1000, row_height * static_cast<int>(joins.size()), title,
                                   "Left: the streams' shares of the mean gate. Right: each stream's gates, from the "
                                   "most open (1) to the most closed (0).");
    for (int i = 0; i < std::ssize(joins); ++i) draw_join(page, heading + 32 + i * row_height, joins[i]);
    return page;
}

}  // namespace dusknet
