// Resizes, augments and encodes frames into the network's inputs.
//
// Computes   math/pixels/stroke.h; blockIdx.z is the stroke, and a thread is one pixel of its area.
// Method     For HHA a block samples its tile and the normals' margin into shared memory once, sums each row's windows
//            there, and then each column's.
// Writes     The stroke's channels of its area, in the target's type. Padding channels are left alone.
// Checked    Against the CPU's encoder in tests/cuda/encoder_test.cpp.
#include <algorithm>

#include "cuda/pixels/kernels.h"
#include "cuda/runtime/launch.cuh"
#include "cuda/runtime/numbers.cuh"

namespace dusknet::cuda {
namespace {

using namespace pixels;

constexpr int tile_width = 32, tile_height = 16, threads = tile_width * tile_height;
constexpr int window = 2 * normal_radius + 1;

DUSK_DEVICE float surface_at(const Stroke& stroke, int x, int y) {
    const pixels::Spot spot = spot_of(stroke, x, y);
    float value = blend_surface(float_quad(stroke.map, spot.corner), spot);
    if (stroke.damage.noise > 0) value = with_noise(stroke.damage, value, x, y);
    for (int i = 0; i < stroke.damage.hole_count; ++i) value = with_hole(stroke, stroke.damage.holes[i], value, spot);
    return value;
}

// The whole block calls it, for the tile at `left` and `top`.
DUSK_DEVICE Triple hha_in_tile(const Stroke& stroke, int left, int top) {
    constexpr int rows = tile_height + window - 1, columns = tile_width + window - 1;
    __shared__ float nearness[rows][columns];
    __shared__ float sums[5][rows][tile_width];
    const int column = threadIdx.x % tile_width, row = threadIdx.x / tile_width;

    for (int i = threadIdx.x; i < rows * columns; i += threads)
        nearness[i / columns][i % columns] =
            surface_at(stroke, left - normal_radius + i % columns, top - normal_radius + i / columns);
    __syncthreads();
    for (int y = row; y < rows; y += tile_height) {
        RowSums across;
        for (int i = 0; i < window; ++i) across.add(i - normal_radius, nearness[y][column + i]);
        sums[0][y][column] = across.n, sums[1][y][column] = across.i, sums[2][y][column] = across.ii;
        sums[3][y][column] = across.w, sums[4][y][column] = across.wi;
    }
    __syncthreads();
    WindowSums all;
    for (int j = 0; j < window; ++j) {
        const auto sum = [&](int which) { return sums[which][row + j][column]; };
        all.add(j - normal_radius, {sum(0), sum(1), sum(2), sum(3), sum(4)});
    }
    const float centre = nearness[row + normal_radius][column + normal_radius];
    return encode_hha(stroke, *stroke.level, centre, all.fit(), left + column, top + row);
}

DUSK_DEVICE Triple value_at(const Stroke& stroke, int x, int y) {
    const pixels::Spot spot = spot_of(stroke, x, y);
    if (stroke.signal == Signal::image) return on_background(stroke, blend_image(stroke, spot), spot, y);
    if (stroke.signal == Signal::colour) {
        const Triple colour = blend_colour(colour_quad(stroke.map, spot.corner), spot, stroke.channels == 1);
        return on_background(stroke, tinted(colour, stroke.tint), spot, y);
    }
    const float value = scaled_surface(stroke, surface_at(stroke, x, y));
    return {value, value, value};
}

__global__ __launch_bounds__(threads) void paint_strokes(const Stroke* __restrict__ strokes) {
    const Stroke& stroke = strokes[blockIdx.z];
    const int left = stroke.area.x + blockIdx.x * tile_width, top = stroke.area.y + blockIdx.y * tile_height;
    if (!stroke.area.holds(left, top)) return;
    const int x = left + threadIdx.x % tile_width, y = top + threadIdx.x / tile_width;
    const Triple value = stroke.signal == Signal::hha ? hha_in_tile(stroke, left, top) : value_at(stroke, x, y);
    if (!stroke.area.holds(x, y)) return;
    for (int c = 0; c < stroke.channels; ++c) store(stroke.target, stroke.pixel(x, y), c, value[c]);
}

}  // namespace

void paint(std::span<const Stroke> strokes, const Stroke* on_device, cudaStream_t stream) {
    int width = 0, height = 0;
    for (const Stroke& stroke : strokes) {
        width = std::max(width, stroke.area.width);
        height = std::max(height, stroke.area.height);
    }
    const dim3 grid(divide_up(width, tile_width), divide_up(height, tile_height), strokes.size());
    launch(paint_strokes, {grid, threads, stream}, on_device);
}

}  // namespace dusknet::cuda
