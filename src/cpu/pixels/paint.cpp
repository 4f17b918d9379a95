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

template <class T>
struct QuadLine {
    Line<T> a, b, c, d;

    DUSK_HD Quad<T> get(int i) const { return {a.at[i], b.at[i], c.at[i], d.at[i]}; }
    DUSK_HD void set(int i, Quad<T> quad) { a.at[i] = quad.a, b.at[i] = quad.b, c.at[i] = quad.c, d.at[i] = quad.d; }
};

struct SumsLine {
    Line<float> n, i, ii, w, wi;

    DUSK_HD RowSums get(int x) const { return {n.at[x], i.at[x], ii.at[x], w.at[x], wi.at[x]}; }
    DUSK_HD void set(int x, RowSums sums) {
        n.at[x] = sums.n, i.at[x] = sums.i, ii.at[x] = sums.ii, w.at[x] = sums.w, wi.at[x] = sums.wi;
    }
};

DUSK_HD Line<int> corners_of(const Stroke& stroke, int left, int y, int count) {
    Line<int> corners;
    for (int i = 0; i < count; ++i) corners.at[i] = spot_of(stroke, left + i, y).corner;
    return corners;
}

// A training batch's frames are in no cache, and a turned row crosses more lines than the hardware follows.
template <int pixel_bytes>
DUSK_HD void prefetch_later_row(const Stroke& stroke, const Line<int>& corners, int count) {
    constexpr int rows_ahead = 2, every = 8;
    const int64_t width = stroke.map.width;
    const int64_t ahead = int(rows_ahead * stroke.to_map.yy) * width + int(rows_ahead * stroke.to_map.xy);
    const auto* bytes = static_cast<const char*>(stroke.map.data);
    const int64_t last = width * stroke.map.height - 1;
    for (int i = 0; i < count; i += every)
        for (const int64_t down : {int64_t{0}, width})
            __builtin_prefetch(bytes + pixel_bytes * clamped(corners.at[i] + ahead + down, int64_t{0}, last));
}

// Two overlapping words hold a pair of pixels, and read no byte beyond it.
DUSK_HD Quad<uint32_t> fetch_colour(const Map& map, int corner) {
    if (map.width == 1 || map.height == 1) return colour_quad(map, corner);
    const auto word = [&](int pixel, int byte) {
        uint32_t value;
        std::memcpy(&value, static_cast<const uint8_t*>(map.data) + 3 * size_t(pixel) + byte, sizeof(value));
        return value;
    };
    return {word(corner, 0), word(corner, 2) >> 8, word(corner + map.width, 0), word(corner + map.width, 2) >> 8};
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

DUSK_VECTORISED void paint_colour(const Stroke stroke, const Rect tile) {
    const int count = round_up(tile.width, lanes);
    QuadLine<uint32_t> quads;
    TripleLine line;
    for (int y = tile.y; y < tile.y + tile.height; ++y) {
        const Line<int> corners = corners_of(stroke, tile.x, y, count);
        prefetch_later_row<3>(stroke, corners, count);
        for (int i = 0; i < count; ++i) quads.set(i, fetch_colour(stroke.map, corners.at[i]));
        for (int i = 0; i < count; ++i) line.set(i, blend_colour(stroke, quads.get(i), spot_of(stroke, tile.x + i, y)));
        if (stroke.tint.changes())
            for (int i = 0; i < count; ++i) line.set(i, tinted(line.get(i), stroke.tint));
        for (int i = 0; i < count; ++i)
            line.set(i, on_background(stroke, line.get(i), spot_of(stroke, tile.x + i, y), y));
        store(stroke, tile, y, line.r, line.g, line.b);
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
    const Line<int> corners = corners_of(stroke, left, y, count);
    prefetch_later_row<sizeof(float)>(stroke, corners, count);
    QuadLine<float> quads;
    for (int i = 0; i < count; ++i) quads.set(i, float_quad(stroke.map, corners.at[i]));
    for (int i = 0; i < count; ++i) line.at[i] = blend_surface(quads.get(i), spot_of(stroke, left + i, y));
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
    sums = {};
#pragma GCC unroll 7
    for (int i = 0; i < window; ++i)
        for (int x = 0; x < count; ++x) {
            RowSums across = sums.get(x);
            across.add(i - normal_radius, nearness.at[x + i]);
            sums.set(x, across);
        }
}

// Keeps the last seven rows in a ring. Each is written twice, seven apart, so that any window's rows are in order.
DUSK_VECTORISED void paint_hha(const Stroke stroke, const Rect tile) {
    const int count = round_up(tile.width, lanes);
    const Level level = *stroke.level;
    Line<float> nearness[window];
    SumsLine sums[2 * window];
    TripleLine line;
    for (int row = 0; row < tile.height + window - 1; ++row) {
        Line<float>& fresh = nearness[row % window];
        sample_surface(stroke, tile.x - normal_radius, tile.y - normal_radius + row, count + lanes, fresh);
        SumsLine* slot = &sums[row % window];
        sum_across(fresh, count, slot[0]);
        slot[window] = slot[0];
        const int top = row - (window - 1), y = tile.y + top;
        if (top < 0) continue;
        const SumsLine* rows = &sums[top % window];
        const float* centre = nearness[(top + normal_radius) % window].at + normal_radius;
        for (int x = 0; x < count; ++x) {
            WindowSums all;
#pragma GCC unroll 7
            for (int j = 0; j < window; ++j) all.add(j - normal_radius, rows[j].get(x));
            line.set(x, encode_hha(stroke, level, centre[x], all, tile.x + x, y));
        }
        store(stroke, tile, y, line.r, line.g, line.b);
    }
}

}  // namespace

void paint(std::span<const Stroke> strokes) {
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
            case Signal::colour: return paint_colour(*stroke, tile);
            case Signal::image: return paint_image(*stroke, tile);
            case Signal::hha: return paint_hha(*stroke, tile);
            default: return paint_scaled(*stroke, tile);
        }
    });
}

}  // namespace dusknet::cpu
