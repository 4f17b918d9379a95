#include "plan/pixels/depth_job.h"

#include <algorithm>

#include "plan/pixels/piece.h"

namespace dusknet::pixels {
namespace {

// Sizes follow the map's, so that a scene is treated alike at any resolution. At 640x480 the finest cells are 2 pixels
// wide and the smallest void is 44.
constexpr float finest_cells_a_side = 277, void_radii_a_side = 28;

Fill plan_fill(const FrameView& frame, bool guided) {
    const PixelView &depth = frame.depth, &colour = frame.colour;
    const float side = std::sqrt(float(depth.width) * float(depth.height));
    Fill fill{.metres = {depth.row<float>(0), depth.width, depth.height}};
    fill.base = std::max(1, int(std::lround(side / finest_cells_a_side)));
    fill.void_radius = std::max(1, int(std::lround(side / void_radii_a_side / float(fill.base << Fill::void_level))));
    for (int level = 0; level < Fill::levels; ++level) {
        const int cell = fill.base << level;
        fill.cells[level] = {nullptr, divide_up(depth.width, cell), divide_up(depth.height, cell)};
    }
    fill.cores = fill.voids = {nullptr, fill.cells[Fill::void_level].width, fill.cells[Fill::void_level].height};
    fill.nearness = {nullptr, depth.width, depth.height};
    if (guided) {
        // The guide's width only finds its rows, so it counts the gap after each.
        fill.guide = {colour.row<uint8_t>(0), int(colour.stride / 3), colour.height};
        fill.guide_step_x = float(colour.width) / float(depth.width);
        fill.guide_step_y = float(colour.height) / float(depth.height);
    }
    return fill;
}

Levelling plan_levelling(const FrameView& frame, const Fill& fill, bool levelled) {
    if (!levelled) return {.has_gravity = true, .has_height = true};
    const int cell = fill.base << Levelling::cell_level;
    const auto [width, height] = frame.size();
    const PixelView& depth = frame.depth;
    const Rig& rig = frame.rig;
    const Warp cell_to_frame =
        Warp::resolution(float(cell) * float(width) / depth.width, float(cell) * float(height) / depth.height);
    Levelling levelling{.rays = cell_to_frame.then(rays_of(camera_of(frame))),
                        .given = {rig.gravity.value_or(Level{}.gravity), rig.camera_height.value_or(0)},
                        .has_gravity = rig.gravity.has_value(),
                        .has_height = rig.camera_height.has_value()};
    if (!levelling.has_gravity || !levelling.has_height)
        levelling.patches = {nullptr, std::max(depth.width / cell - 2, 0), std::max(depth.height / cell - 2, 0)};
    return levelling;
}

}  // namespace

DepthJob::DepthJob(const FrameView& frame, bool guided, bool levelled)
    : fill(plan_fill(frame, guided)), levelling(plan_levelling(frame, fill, levelled)) {}

size_t DepthJob::workspace_bytes() const { return DepthJob(*this).lay_out(nullptr); }

void DepthJob::bind(std::byte* workspace) { lay_out(workspace); }

size_t DepthJob::lay_out(std::byte* workspace) {
    size_t used = 0;
    const auto take = [&]<class T>(T*& data, size_t count) {
        if (workspace != nullptr) data = reinterpret_cast<T*>(workspace + used);
        used += round_up(count * sizeof(T), size_t{256});
    };
    for (Grid<Cell>& cells : fill.cells) take(cells.data, cells.count());
    take(fill.cores.data, fill.cores.count());
    take(fill.voids.data, fill.voids.count());
    take(levelling.patches.data, levelling.patches.count());
    take(levelling.found, 1);
    return used;
}

}  // namespace dusknet::pixels
