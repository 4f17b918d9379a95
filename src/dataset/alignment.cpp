#include "dataset/alignment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dusknet {
namespace {

constexpr int columns = 128, rows = 96, cells = columns * rows;
constexpr int farthest_shift = 16, least_shift = 4;  // cells; well-registered real cameras are up to 2 apart
constexpr int farthest_lag = 3;                      // frames
constexpr int least_labelled_run = 10;               // in fewer pairs, boxes meet things by chance

using Map = std::vector<float>;  // one or more planes of `cells`

float dot(const float* a, const float* b, int count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; ++i) sum += a[i] * b[i];
    return sum;
}

float dot(const Map& a, const Map& b) { return dot(a.data(), b.data(), static_cast<int>(a.size())); }

// The mean of a square, with the border repeated. Each pass runs down the columns, and transposes.
Map blurred(Map map, int radius) {
    Map turned(cells);
    for (const auto& [width, height] : {std::pair(columns, rows), std::pair(rows, columns)}) {
        const auto row = [&, width = width, height = height](int y) {
            return &map[std::clamp(y, 0, height - 1) * width];
        };
        std::vector<float> sums(width);
        for (int y = -radius; y < radius; ++y)
            std::transform(sums.begin(), sums.end(), row(y), sums.begin(), std::plus());
        const float weight = 1.0F / (2 * radius + 1);
        for (int y = 0; y < height; ++y) {
            const float *entering = row(y + radius), *leaving = row(y - radius);
            for (int x = 0; x < width; ++x) {
                turned[x * height + y] = (sums[x] + entering[x]) * weight;
                sums[x] += entering[x] - leaving[x];
            }
        }
        std::swap(map, turned);
    }
    return map;
}

Map difference(Map a, const Map& b) {
    std::ranges::transform(a, b, a.begin(), std::minus());
    return a;
}

// Two planes, for steps across and down, of how much strength(cell, step) stands out from its surroundings.
template <class Strength>
Map edges(Strength strength) {
    constexpr int reach = 3;
    Map both;
    for (const int step : {1, columns}) {
        Map plane(cells);
        for (int y = reach; y < rows - reach; ++y)
            for (int x = reach; x < columns - reach; ++x) plane[y * columns + x] = strength(y * columns + x, step);
        const Map detail = difference(blurred(plane, 1), blurred(plane, 4));
        both.insert(both.end(), detail.begin(), detail.end());
    }
    return both;
}

Map colour_edges(const Sketch& sketch) {
    const float* values = sketch.colour.pixels.data();
    return edges([&](int cell, int step) {
        float change = 0;
        for (int c = 0; c < 3; ++c)
            change = std::max(change, std::abs(values[3 * (cell + step) + c] - values[3 * (cell - step) + c]));
        return change / (change + 0.15F);
    });
}

// Jumps of 3% to 15% in depth, looking across the narrow holes that sensors leave at them.
Map depth_edges(const Sketch& sketch) {
    const float* values = sketch.nearness.pixels.data();
    const auto reading = [&](int cell, int step) {
        for (int far = 1; far < 3; ++far)
            if (values[cell + far * step] != no_reading) return values[cell + far * step];
        return values[cell + 3 * step];
    };
    return edges([&](int cell, int step) {
        const float a = reading(cell, step), b = reading(cell, -step);
        if (a == no_reading || b == no_reading) return 0.0F;
        return std::clamp((std::abs(a - b) / std::max(a, b) - 0.03F) / 0.12F, 0.0F, 1.0F);
    });
}

Map relief(const Map& map) { return difference(map, blurred(map, 12)); }

Map box_relief(const Sketch& sketch) {
    const auto cell = [](float fraction, int count) {
        return std::clamp<int>(std::lround(fraction * count), 0, count);
    };
    Map inside(cells);
    for (const auto& [class_id, box] : sketch.labels)
        for (int y = cell(box.top(), rows); y < cell(box.bottom(), rows); ++y)
            for (int x = cell(box.left(), columns); x < cell(box.right(), columns); ++x) inside[y * columns + x] = 1;
    return relief(inside);
}

// Specks without a reading take their neighbours' depth, and voids count as far.
Map depth_relief(const Sketch& sketch) {
    Map nearness = sketch.nearness.pixels, readings = nearness, known(cells);
    std::erase(readings, no_reading);
    if (readings.empty()) return known;
    const auto median = readings.begin() + std::ssize(readings) / 2;
    std::ranges::nth_element(readings, median);
    for (int i = 0; i < cells; ++i) {
        known[i] = nearness[i] != no_reading ? 1 : 0;
        nearness[i] /= nearness[i] + *median;
    }
    nearness = blurred(nearness, 1);
    std::ranges::transform(nearness, blurred(known, 1), nearness.begin(),
                           [](float sum, float weight) { return sum / std::max(weight, 0.3F); });
    return relief(nearness);
}

// A run's maps, each less their mean and of length 1. The mean is a fixed camera's background, which fits any frame.
struct Changes {
    std::vector<Map> maps;
    float share = 0;  // of the maps' energy that was not in the mean

    Changes(std::span<const Sketch> run, Map (*make)(const Sketch&)) {
        for (const Sketch& sketch : run) maps.push_back(make(sketch));
        Map mean(maps[0].size());
        for (const Map& map : maps)
            for (size_t i = 0; i < mean.size(); ++i) mean[i] += map[i] / maps.size();
        constexpr float faint = 1e-2F;  // so that rounding errors are not scaled up to length 1
        float before = faint, after = 0;
        for (Map& map : maps) {
            before += dot(map, map);
            map = difference(std::move(map), mean);
            const float energy = dot(map, map), scale = 1 / std::sqrt(energy + faint);
            after += energy;
            for (float& value : map) value *= scale;
        }
        share = after / before;
    }
};

struct Shift {
    int x = 0, y = 0;
    float fit = 0;
};

// One kind of evidence: something in the colour image that should correlate with something in the depth map.
struct Witness {
    Changes colour, depth;
    int count = static_cast<int>(colour.maps.size());
    std::vector<float> fits = all_fits();
    Shift shift = best_shift();

    float fit(int image, int map) const { return fits[image * count + map]; }

    std::vector<float> all_fits() const {
        std::vector<float> all;
        for (const Map& image : colour.maps)
            for (const Map& map : depth.maps) all.push_back(dot(image, map));
        return all;
    }

    float shifted_fit(int pair, int x, int y) const {
        const int offset = y * columns + x, length = static_cast<int>(colour.maps[0].size()) - std::abs(offset);
        return dot(&colour.maps[pair][std::max(-offset, 0)], &depth.maps[pair][std::max(offset, 0)], length);
    }

    Shift shifted(int x, int y) const {
        float sum = 0;
        for (int i = 0; i < count; ++i) sum += shifted_fit(i, x, y);
        return {x, y, sum / count};
    }

    // Across, down, and across again.
    Shift best_shift() const {
        Shift best = shifted(0, 0);
        for (const bool across : {true, false, true}) {
            const Shift from = best;
            for (int to = -farthest_shift; to <= farthest_shift; ++to)
                if (const Shift other = shifted(across ? to : from.x, across ? from.y : to); other.fit > best.fit)
                    best = other;
        }
        return best;
    }

    // The mean fit of each image with the map `lag` places further on.
    float lagged(int lag) const {
        float sum = 0;
        for (int i = std::max(0, -lag); i < std::min(count, count - lag); ++i) sum += fit(i, i + lag);
        return sum / std::max(1, count - std::abs(lag));
    }

    int best_lag() const {
        int best = 0;
        for (int lag = -farthest_lag; lag <= farthest_lag; ++lag)
            if (2 * std::abs(lag) < count && lagged(lag) > lagged(best)) best = lag;
        return best;
    }

    float strength() const { return std::max(shift.fit, lagged(best_lag())); }
};

// How many standard errors the values' mean is above 0.
float significance(std::span<const float> values) {
    const float count = values.size(), mean = std::accumulate(values.begin(), values.end(), 0.0F) / count;
    float squares = 1e-9F;
    for (const float value : values) squares += (value - mean) * (value - mean);
    return mean / std::sqrt(squares / (count - 1) / count);
}

std::optional<std::string> describe_lag(const Witness& witness) {
    const int lag = witness.best_lag();
    std::vector<float> gains;
    for (int i = std::max(0, -lag); i < std::min(witness.count, witness.count - lag); ++i)
        gains.push_back(witness.fit(i, i + lag) - witness.fit(i, i));
    if (lag == 0 || witness.lagged(lag) < 0.06F || witness.lagged(lag) < 0.9F * witness.shift.fit ||
        significance(gains) < 2.5F)
        return {};
    return fmt::format("each image fits the depth {} {} in the list better than its own; is a frame missing?",
                       std::abs(lag) == 1 ? "1 place" : fmt::format("{} places", std::abs(lag)),
                       lag > 0 ? "later" : "earlier");
}

std::optional<std::string> describe_shift(const Witness& witness, Frame::Size size) {
    const auto [x, y, fit] = witness.shift;
    std::vector<float> gains(witness.count);
    for (int i = 0; i < witness.count; ++i) gains[i] = witness.shifted_fit(i, x, y) - witness.fit(i, i);
    if (std::max(std::abs(x), std::abs(y)) < least_shift || fit < 0.07F || fit < 1.3F * witness.lagged(0) ||
        significance(gains) < 4)
        return {};
    return fmt::format(
        "the depth lies about {} pixels to the {} and {} {}; save it aligned, or give calibration= both cameras",
        std::abs(x) * size.width / columns, x < 0 ? "left" : "right", std::abs(y) * size.height / rows,
        y < 0 ? "up" : "down");
}

// Where objects move from frame to frame, an image should fit its own depth better than the others'.
bool is_shuffled(const Witness& outlines, const Witness& objects) {
    const int count = objects.count;
    if (count < least_labelled_run || objects.colour.share < 0.5F || objects.depth.share < 0.02F) return false;
    const auto is_chance = [&](const Witness& witness) {
        int swaps_that_gain = 0;
        for (int i = 0; i < count; ++i)
            for (int j = 0; j < i; ++j)
                if (witness.fit(i, j) + witness.fit(j, i) > witness.fit(i, i) + witness.fit(j, j)) ++swaps_that_gain;
        return swaps_that_gain > 0.28F * count * (count - 1) / 2;
    };
    return is_chance(outlines) && is_chance(objects);
}

// Images that clearly belong with another's depth.
std::vector<std::string> describe_strays(const Witness& outlines, const Witness& objects, std::span<const Sketch> run) {
    const auto fit = [&](int image, int map) { return outlines.fit(image, map) + objects.fit(image, map); };
    std::vector<std::string> strays;
    for (int image = 0; image < objects.count; ++image) {
        int best = image;
        for (int map = 0; map < objects.count; ++map)
            if (fit(image, map) > fit(image, best)) best = map;
        const float own = std::max({fit(image, image), fit(best, best), 0.0F});
        const bool labels_object = objects.fit(image, image) > std::max(0.1F, objects.fit(image, best) / 2);
        if (!labels_object && outlines.fit(image, best) > 0.15F && fit(image, best) > 2 * own + 0.15F)
            strays.push_back(
                fmt::format("{}: fits the depth of {} far better than its own", run[image].name, run[best].name));
    }
    return strays;
}

}  // namespace

std::optional<Sketch> sketch_of(const Frame& frame, std::span<const Label> labels, std::string name) {
    const Image<float>& map = frame.depth.empty() ? frame.disparity : frame.depth;
    const ColourImage& colour = frame.colour;
    if (map.empty() || colour.empty()) return {};
    Sketch sketch{
        std::move(name), frame.size(), {columns, rows, 3}, {columns, rows, 1}, {labels.begin(), labels.end()}};
    constexpr int taps = 3;  // a side of each cell
    const auto place = [](int tap, int count, int side) {
        return static_cast<int>((tap + 0.5) * side / (count * taps));
    };
    for (int y = 0; y < rows; ++y) {
        for (int x = 0; x < columns; ++x) {
            int sums[3] = {};
            for (int tap = 0; tap < taps * taps; ++tap) {
                const uint8_t* pixel = colour.at(place(x * taps + tap % taps, columns, colour.width),
                                                 place(y * taps + tap / taps, rows, colour.height));
                for (int c = 0; c < 3; ++c) sums[c] += pixel[c];
            }
            for (int c = 0; c < 3; ++c) sketch.colour.at(x, y)[c] = std::log(float(sums[c]) / (taps * taps) + 8);
            const float value = *map.at(place(x * taps + 1, columns, map.width), place(y * taps + 1, rows, map.height));
            if (value != no_reading)
                *sketch.nearness.at(x, y) = frame.depth.empty() ? value : 1 / std::max(value, 1e-3F);
        }
    }
    return sketch;
}

std::vector<std::string> find_misalignment(std::span<const Sketch> run) {
    if (run.size() < 4) return {};
    const Witness outlines{{run, colour_edges}, {run, depth_edges}}, objects{{run, box_relief}, {run, depth_relief}};
    const float objects_strength = run.size() < least_labelled_run ? 0 : objects.strength();
    auto verdict = describe_lag(outlines.strength() >= objects_strength ? outlines : objects);
    // Edges place a shift more sharply than boxes, so they are heard unless they are much the weaker.
    if (!verdict)
        verdict = describe_shift(2 * outlines.strength() >= objects_strength ? outlines : objects, run[0].size);
    if (!verdict && is_shuffled(outlines, objects))
        verdict = "the images fit each other's depth as well as their own; are the files paired wrongly?";
    if (!verdict) return describe_strays(outlines, objects, run);
    return {fmt::format("{} to {} look misaligned: {}", run.front().name, run.back().name, *verdict)};
}

}  // namespace dusknet
