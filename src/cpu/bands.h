// How a window meets its input. Work is cut into bands of whole rows, and each band's input is copied, with its zero
// padding, into a dense patch. Every tap of every pixel is then a fixed offset, and kernels know nothing of borders.
#pragma once
#include <vector>

#include "cpu/panels.h"
#include "math/window.h"

namespace dusknet::cpu {

struct Tap {
    int index;  // in the kernel
    int y, x;   // from the cell's place in the input
};

// The results at one place in each cell, which all use the same taps.
struct Phase {
    int y = 0, x = 0;
    std::vector<Tap> taps;
};

// Results form a grid of cells, which lie `stride` apart in the input. A convolution's cell is one result. In the
// gradient of a strided one it is several, so that no time goes on taps that meet no value.
struct Stencil {
    int stride_y = 1, stride_x = 1;
    int cell_height = 1, cell_width = 1;
    std::vector<Phase> phases;

    static Stencil forward(const Window& window);
    static Stencil backward(const Window& window);
};

class Bands {
public:
    // `gate` is optional, and scales x's channels.
    Bands(const View& x, const View& gate, const Shape& out, Stencil stencil, const Panels& panels);

    int count() const { return out_.batch * per_image_; }
    int most_cells() const { return rows_ * columns_; }
    int64_t patch_count() const { return copies_ ? int64_t{patch_rows(rows_)} * row_pitch_ : 0; }
    const std::vector<Phase>& phases() const { return stencil_.phases; }

    Region results(int band) const;
    Region source(int band) const;  // in x
    int cells(int band, const Phase& phase) const;
    // The band's input: a patch made in `scratch`, unless that holds it already or x itself will do.
    const float* input(int band, float* scratch, bool held) const;

    // Offsets in the input of a full band's cells, and of each tap's first `channels` from a cell.
    std::vector<int> cell_offsets(const Phase& phase) const;
    std::vector<int> tap_offsets(const Phase& phase, int channels) const;
    // The cells' results, counted from the band's first pixel.
    std::vector<int> result_pixels(const Phase& phase) const;

private:
    int patch_rows(int rows) const { return (rows - 1) * stencil_.stride_y + bottom_ - top_ + 1; }
    int columns(const Phase& phase) const { return divide_up(out_.width - phase.x, stencil_.cell_width); }

    View x_, gate_;
    Shape out_;
    Stencil stencil_;
    int top_ = 0, bottom_ = 0, left_ = 0;  // the reach of the taps
    int columns_, rows_, per_image_;       // cells in a row, rows of cells in a band, bands in an image
    bool copies_;
    int patch_width_, pitch_, row_pitch_;
};

// 0, step, 2 * step, ...
std::vector<int> multiples(int step, int count);

}  // namespace dusknet::cpu
