// Finds gravity and the floor from small flat patches of a depth map.
//
// The searches take `sum`, which is how a device adds things up: sum(f) is the total of f(patch) over all patches.
#pragma once
#include "math/pixels/fill.h"
#include "math/pixels/hha.h"

namespace dusknet::pixels {

// All zero where the surface is not flat.
struct Patch {
    Vector3 normal, point;
};

struct Totals {
    static constexpr int count = 6;
    float value[count] = {};

    DUSK_HD void add(const Totals& other) {
        for (int i = 0; i < count; ++i) value[i] += other.value[i];
    }
};

// One frame's search, in one device's memory.
struct Levelling {
    static constexpr int cell_level = 2;

    Warp rays;            // of the fill's cells of that level
    Grid<Patch> patches;  // patch (x, y) spans the 3x3 cells from (x, y); empty when nothing is left to find
    Level given;
    bool has_gravity = false, has_height = false;
    Level* found = nullptr;
};

// Nine cells, each at least half readings, that lie on a plane to within 2% of their nearness.
DUSK_HD Patch patch_at(const Grid<Cell>& cells, const Warp& rays, int column, int row) {
    WindowSums sums;
    for (int j = -1; j <= 1; ++j) {
        RowSums line;
        for (int i = -1; i <= 1; ++i) {
            const Cell cell = cells(column + 1 + i, row + 1 + j);
            if (cell.coverage < 128) return {};
            line.add(i, cell.nearness);
        }
        sums.add(j, line);
    }
    const Plane plane = sums.fit();
    float squared_error = 0;
    for (int j = -1; j <= 1; ++j)
        for (int i = -1; i <= 1; ++i) {
            const float error =
                cells(column + 1 + i, row + 1 + j).nearness - (plane.across * i + plane.down * j + plane.centre);
            squared_error += error * error;
        }
    if (!(squared_error < 9 * 0.02F * 0.02F * plane.centre * plane.centre)) return {};
    const Point ray = rays(column + 1, row + 1);
    return {normal_of(plane, rays, ray), {ray.x / plane.centre, ray.y / plane.centre, 1 / plane.centre}};
}

// Draws `start` towards the eigenvector with the lowest eigenvalue of the matrix xx, xy, xz, yy, yz, zz, by 2^squarings
// steps of power iteration. Few steps leave it where it was along directions that the scene does not pin down.
DUSK_HD Vector3 lowest_eigenvector(const Totals& matrix, Vector3 start, int squarings) {
    const auto& [xx, xy, xz, yy, yz, zz] = matrix.value;
    const float norm = sqrtf(xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz));
    if (norm == 0) return start;
    Vector3 x{norm - xx, -xy, -xz}, y{-xy, norm - yy, -yz}, z{-xz, -yz, norm - zz};
    for (int i = 0; i < squarings; ++i) {
        const float trace = x.x + y.y + z.z, scale = 1 / (trace * trace);
        const auto times = [=](Vector3 v) {
            return Vector3{along(x, v) * scale, along(y, v) * scale, along(z, v) * scale};
        };
        x = times(x), y = times(y), z = times(z);
    }
    const Vector3 drawn = direction_of({along(x, start), along(y, start), along(z, start)});
    return along(drawn, drawn) > 0 ? drawn : start;
}

// The direction most nearly along the floors' normals and across the walls' (Gupta et al.), within 45 and then 15
// degrees of each.
template <class Sum>
DUSK_HD Vector3 find_gravity(Sum sum, int squarings) {
    Vector3 gravity{0, 1, 0};
    for (int round = 0; round < 10; ++round) {
        const float floor_above = round < 5 ? 0.70710678F : 0.96592583F;
        const float wall_below = round < 5 ? 0.70710678F : 0.25881905F;
        const Totals scatter = sum([=](const Patch& patch) {
            const auto [x, y, z] = patch.normal;
            const float cosine = fabsf(along(patch.normal, gravity));
            const float sign = cosine > floor_above ? -1 : cosine < wall_below ? 1 : 0;
            return Totals{{sign * x * x, sign * x * y, sign * x * z, sign * y * y, sign * y * z, sign * z * z}};
        });
        gravity = lowest_eigenvector(scatter, gravity, squarings);
    }
    return gravity;
}

// The level that 1% of the patches lie below, so that stray low points do not move it. Beyond `range`, an error in
// gravity would matter more than the patch. A scene that reaches less than `shallowest` down shows no floor.
template <class Sum>
DUSK_HD float find_camera_height(Sum sum, Vector3 gravity) {
    constexpr float shallowest = 0.9F, range = 20;
    const auto counts = [](const Patch& patch) { return patch.point.z > 0 && patch.point.z < range; };
    const float allowed = sum([=](const Patch& patch) { return Totals{{counts(patch) ? 0.01F : 0}}; }).value[0];
    float height = shallowest, step = range;
    for (int round = 0; round < 5; ++round) {  // each narrows the interval sevenfold, down to 1 mm
        step /= Totals::count + 1;
        const Totals below = sum([=](const Patch& patch) {
            const float drop = counts(patch) ? along(patch.point, gravity) : 0;
            Totals totals;
            for (int i = 0; i < Totals::count; ++i) totals.value[i] = drop > height + (i + 1) * step ? 1 : 0;
            return totals;
        });
        for (const float count : below.value) height += count > allowed + 0.005F ? step : 0;
    }
    return height;
}

template <class Sum>
DUSK_HD Level find_level(const Levelling& levelling, Sum sum) {
    const Vector3 gravity = levelling.has_gravity ? levelling.given.gravity : find_gravity(sum, 6);
    return {gravity, levelling.has_height ? levelling.given.camera_height : find_camera_height(sum, gravity)};
}

}  // namespace dusknet::pixels
