// Winograd's minimal filtering for 3x3 kernels. A tile of 4x4 results costs one product at each of 6x6 points in place
// of 144, or at 9x9 points with a stride of 2. Inputs and weights are taken to the points, and the sums brought back.
#pragma once
#include "cpu/region.h"

namespace dusknet::cpu {

class Lookahead;

// Tiles are counted along the rows of each image in turn.
struct Tiles {
    int first, count;
};

struct Tiling {
    static constexpr int side = 4;
    static constexpr int weight_points = 36;

    int stride, padding;
    int rows, columns;  // of tiles in an image

    Tiling(const Shape& out, int stride, int padding)
        : stride(stride), padding(padding), rows(divide_up(out.height, side)), columns(divide_up(out.width, side)) {}

    int points() const { return stride == 1 ? 36 : 81; }
    // With a stride of 2, the last four points each way all take the middle tap.
    int weight_point(int point) const {
        return stride == 1 ? point : std::min(point / 9, 5) * 6 + std::min(point % 9, 5);
    }

    // Adds the pixels that these tiles read, or those that they write.
    void expect_inputs(Lookahead& lookahead, const View& x, Tiles tiles) const;
    void expect_results(Lookahead& lookahead, const View& y, Tiles tiles) const;
};

// Values at the points, as [slice of the channels][point][tile or input][channel in the slice].
struct Spectrum {
    float* data;
    int slice_channels;  // whole vectors
    int64_t point_pitch, slice_pitch;

    Spectrum(float* data, int points, int rows, int slice_channels)
        : data(data),
          slice_channels(slice_channels),
          point_pitch(round_up(rows * slice_channels, 16) |
                      16),  // odd in cache lines, so points fall in different sets
          slice_pitch(points * point_pitch) {}

    float* at(int point, int slice = 0) const { return data + slice * slice_pitch + point * point_pitch; }
    float* end() const { return at(0, 1); }
};

// y = rectify(the sums + bias) + residual. `bias` and `residual` are optional.
struct TileResults {
    View y, residual;
    const float* bias;
    float slope;
};

void transform_inputs(const Tiling& tiling, Tiles tiles, const View& x, const Spectrum& to);
void transform_results(const Tiling& tiling, Tiles tiles, const Spectrum& from, const TileResults& results);
// `kernel` is [input][tap][the spectrum's channels].
void transform_weights(const Tiling& tiling, const float* kernel, int inputs, const Spectrum& to);

// The transposes of the last two, for a kernel's gradient.
void transform_results_back(const Tiling& tiling, Tiles tiles, const View& dy, const Spectrum& to);
// `dkernel` is [tap][input][the spectrum's channels].
void transform_weights_back(const Tiling& tiling, const Spectrum& from, int inputs, float* dkernel);

}  // namespace dusknet::cpu
