// Paints strokes tile by tile. Each row passes through short loops over local arrays: one that only fetches from the
// map, and others that only compute, so that all the arithmetic vectorises without gather instructions.
#include "cpu/pixels/paint.h"

#include <cstring>
#include <vector>

#include "core/parallel.h"
#include "cpu/pixels/vectorised.h"

namespace dusknet::cpu {
namespace {

using namespace pixels;

constexpr int lanes = 16;  // loops run to a multiple of the widest vector, so none has a scalar tail
constexpr int tile_width = 256, tile_height = 64, line_size = tile_width + lanes;
constexpr int window = 2 * normal_radius + 1;

template <class T>
struct alignas(64) Line {
    T at[line_size];
};

struct TripleLine {
    Line<float> r, g, b;

    DUSK_HD Triple get(int i) const { return {r.at[i], g.at[i], b.at[i]}; }
    DUSK_HD void set(int i, Triple value) { r.at[i] = value.r, g.at[i] = value.g, b.at[i] = value.b; }
};

// Each quad's two rows, with the left pixel in the low bits. Fetching a pair at once halves the loads.
struct PairLines {
    Line<uint64_t> upper, lower;

    DUSK_HD Quad<uint32_t> colours(int i) const {
        return {uint32_t(upper.at[i]), uint32_t(upper.at[i] >> 24), uint32_t(lower.at[i] >> 16),
                uint32_t(lower.at[i] >> 40)};
    }
    DUSK_HD Quad<float> floats(int i) const {
        const auto half = [](uint64_t bits) { return __builtin_bit_cast(float, uint32_t(bits)); };
        return {half(upper.at[i]), half(upper.at[i] >> 32), half(lower.at[i]), half(lower.at[i] >> 32)};
    }
};

struct SumsLine {
    Line<float> n, i, ii, w, wi;

    DUSK_HD RowSums get(int x) const { return {n.at[x], i.at[x], ii.at[x], w.at[x], wi.at[x]}; }
    DUSK_HD void set(int x, RowSums sums) {
        n.at[x] = sums.n, i.at[x] = sums.i, ii.at[x] = sums.ii, w.at[x] = sums.w, wi.at[x] = sums.wi;
    }
};

DUSK_HD Line<int> corners_of(const Stroke& stroke, int left, int y, int count, int gap) {
    Line<int> corners;
    for (int i = 0; i < count; ++i) corners.at[i] = spot_of(stroke, left + i, y).corner;
    if (gap == 0) return corners;
    const float last_row = float(stroke.map.height - 2);
    for (int i = 0; i < count; ++i)
        corners.at[i] += gap * int(clamped(spot_of(stroke, left + i, y).at.y, 0.0F, last_row));
    return corners;
}

// The lower pair's word ends with it, and the upper's starts with it, so neither reads beyond the map.
template <int pixel_bytes>
DUSK_HD void fetch_pairs(const Stroke& stroke, int left, int y, int count, PairLines& pairs, int gap = 0) {
    constexpr int spare_bytes = sizeof(uint64_t) - 2 * pixel_bytes, rows_ahead = 3, run = 8;
    const Line<int> corners = corners_of(stroke, left, y, count, gap);
    const auto* bytes = static_cast<const uint8_t*>(stroke.map.data);
    const int64_t width = stroke.map.width + gap, last = width * stroke.map.height - 1;
    if (width == 1 || stroke.map.height == 1) {
        for (int i = 0; i < count; ++i) {
            const auto [a, b, c, d] = quad_at(stroke.map, corners.at[i], [&](int pixel) {
                uint64_t value = 0;
                std::memcpy(&value, bytes + int64_t{pixel_bytes} * pixel, pixel_bytes);
                return value;
            });
            pairs.upper.at[i] = a | b << 8 * pixel_bytes;
            pairs.lower.at[i] = (c | d << 8 * pixel_bytes) << 8 * spare_bytes;
        }
        return;
    }
    const uint8_t* below = bytes + pixel_bytes * width - spare_bytes;
    const int64_t ahead = int(rows_ahead * stroke.to_map.yy) * width + int(rows_ahead * stroke.to_map.xy);
    for (int first = 0; first < count; first += run) {
        // A training batch's frames are in no cache, and a turned row crosses more lines than the hardware follows.
        const int64_t later = pixel_bytes * clamped(corners.at[first] + ahead, int64_t{0}, last - width);
        __builtin_prefetch(bytes + later);
        __builtin_prefetch(below + later);
#pragma GCC unroll 8
        for (int i = 0; i < run; ++i) {
            const int64_t offset = int64_t{pixel_bytes} * corners.at[first + i];
            std::memcpy(&pairs.upper.at[first + i], bytes + offset, sizeof(uint64_t));
            std::memcpy(&pairs.lower.at[first + i], below + offset, sizeof(uint64_t));
        }
    }
}

DUSK_HD void store(const Stroke& stroke, const Rect& tile, int y, const Line<float>& r, const Line<float>& g,
                   const Line<float>& b) {
    float* row = stroke.target.at<float>(stroke.pixel(tile.x, y));
    const int pitch = stroke.target.pitch;
    if (stroke.channels == 3 && pitch == 3) {
        for (int i = 0; i < tile.width; ++i) row[3 * i] = r.at[i], row[3 * i + 1] = g.at[i], row[3 * i + 2] = b.at[i];
        return;
    }
    for (int c = 0; c < stroke.channels; ++c) {
        const Line<float>& line = c % 3 == 0 ? r : c % 3 == 1 ? g : b;
        for (int i = 0; i < tile.width; ++i) row[i * pitch + c] = line.at[i];
    }
}

DUSK_VECTORISED void paint_colour(const Stroke stroke, const Rect tile, const ColourLayout layout) {
    const int count = round_up(tile.width, lanes);
    PairLines pairs;
    TripleLine line;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
        fetch_pairs<3>(stroke, tile.x, y, count, pairs, layout.gap);
        const auto blend = [&](bool as_grey) __attribute__((always_inline)) {
            for (int i = 0; i < count; ++i)
                line.set(i, blend_colour(pairs.colours(i), spot_of(stroke, tile.x + i, y), as_grey));
        };
        stroke.channels == 1 ? blend(true) : blend(false);
        for_changes(
            stroke.tint, [&](auto change) __attribute__((always_inline)) {
                for (int i = 0; i < count; ++i) line.set(i, change(line.get(i)));
            });
        for (int i = 0; i < count; ++i)
            line.set(i, on_background(stroke, line.get(i), spot_of(stroke, tile.x + i, y), y));
        store(stroke, tile, y, layout.reversed ? line.b : line.r, line.g, layout.reversed ? line.r : line.b);
    }
}

DUSK_VECTORISED void paint_image(const Stroke stroke, const Rect tile) {
    TripleLine line;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
        for (int i = 0; i < tile.width; ++i) {
            const Spot spot = spot_of(stroke, tile.x + i, y);
            line.set(i, on_background(stroke, blend_image(stroke, spot), spot, y));
        }
        store(stroke, tile, y, line.r, line.g, line.b);
    }
}

DUSK_HD void sample_surface(const Stroke& stroke, int left, int y, int count, Line<float>& line) {
    PairLines pairs;
    fetch_pairs<sizeof(float)>(stroke, left, y, count, pairs);
    for (int i = 0; i < count; ++i) line.at[i] = blend_surface(pairs.floats(i), spot_of(stroke, left + i, y));
    const Damage& damage = stroke.damage;
    if (damage.noise > 0)
        for (int i = 0; i < count; ++i) line.at[i] = with_noise(damage, line.at[i], left + i, y);
    for (int h = 0; h < damage.hole_count; ++h) {
        const Hole hole = damage.holes[h];
        for (int i = 0; i < count; ++i) line.at[i] = with_hole(stroke, hole, line.at[i], spot_of(stroke, left + i, y));
    }
}

DUSK_VECTORISED void paint_scaled(const Stroke stroke, const Rect tile) {
    const int count = round_up(tile.width, lanes);
    Line<float> line;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
        sample_surface(stroke, tile.x, y, count, line);
        for (int i = 0; i < count; ++i) line.at[i] = scaled_surface(stroke, line.at[i]);
        store(stroke, tile, y, line, line, line);
    }
}

DUSK_HD void sum_across(const Line<float>& nearness, int count, SumsLine& sums) {
    Line<float> present, reading;
    for (int x = 0; x < count + lanes; ++x)
        present.at[x] = RowSums::presence_of(nearness.at[x]), reading.at[x] = RowSums::reading_of(nearness.at[x]);
    for (int x = 0; x < count; ++x) {
        RowSums across;
#pragma GCC unroll 7
        for (int i = 0; i < window; ++i) across.add(i - normal_radius, present.at[x + i], reading.at[x + i]);
        sums.set(x, across);
    }
}

// Keeps the last seven rows in a ring.
DUSK_VECTORISED void paint_hha(const Stroke stroke, const Rect tile) {
    const int count = round_up(tile.width, lanes);
    const Level level = *stroke.level;
    Line<float> nearness[window];
    SumsLine sums[window];
    TripleLine line;
    for (int row = 0; row < tile.height + window - 1; ++row) {
        Line<float>& fresh = nearness[row % window];
        sample_surface(stroke, tile.x - normal_radius, tile.y - normal_radius + row, count + lanes, fresh);
        sum_across(fresh, count, sums[row % window]);
        const int top = row - (window - 1), y = tile.y + top;
        if (top < 0) continue;
        const float* centre = nearness[(top + normal_radius) % window].at + normal_radius;
        for (int x = 0; x < count; ++x) {
            WindowSums all;
#pragma GCC unroll 7
            for (int j = 0; j < window; ++j) all.add(j - normal_radius, sums[(top + j) % window].get(x));
            const Plane plane = all.fit();
            line.set(x, {plane.across, plane.down, plane.centre});
        }
        // In a loop of its own, since one long chain of divisions and roots would leave the processor waiting.
        for (int x = 0; x < count; ++x) {
            const Plane plane{line.r.at[x], line.g.at[x], line.b.at[x]};
            line.set(x, encode_hha(stroke, level, centre[x], plane, tile.x + x, y));
        }
        store(stroke, tile, y, line.r, line.g, line.b);
    }
}

}  // namespace

void paint(std::span<const Stroke> strokes, ColourLayout layout) {
    std::vector<std::pair<const Stroke*, Rect>> tiles;
    for (const Stroke& stroke : strokes) {
        const Rect area = stroke.area;
        for (int y = 0; y < area.height; y += tile_height)
            for (int x = 0; x < area.width; x += tile_width)
                tiles.emplace_back(&stroke, Rect{area.x + x, area.y + y, least(tile_width, area.width - x),
                                                 least(tile_height, area.height - y)});
    }
    parallel_for(std::ssize(tiles), [&](int64_t i) {
        const auto& [stroke, tile] = tiles[i];
        switch (stroke->signal) {
            case Signal::colour: return paint_colour(*stroke, tile, layout);
            case Signal::image: return paint_image(*stroke, tile);
            case Signal::hha: return paint_hha(*stroke, tile);
            default: return paint_scaled(*stroke, tile);
        }
    });
}

}  // namespace dusknet::cpu
