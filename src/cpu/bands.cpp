#include "cpu/bands.h"

#include <utility>

#include "cpu/channelwise.h"

namespace dusknet::cpu {

Stencil Stencil::forward(const Window& window) {
    Phase phase;
    for (int tap = 0; tap < window.taps(); ++tap)
        phase.taps.push_back({tap, window.input_y(0, tap / window.size), window.input_x(0, tap % window.size)});
    return {window.stride_y, window.stride_x, 1, 1, {phase}};
}

Stencil Stencil::backward(const Window& window) {
    Stencil stencil{1, 1, window.stride_y, window.stride_x};
    const std::vector<Tap> taps = forward(window).phases[0].taps;
    for (int y = 0; y < window.stride_y; ++y)
        for (int x = 0; x < window.stride_x; ++x) {
            Phase& phase = stencil.phases.emplace_back(Phase{y, x});
            for (const Tap& tap : taps)
                if ((y - tap.y) % window.stride_y == 0 && (x - tap.x) % window.stride_x == 0)
                    phase.taps.push_back({tap.index, (y - tap.y) / window.stride_y, (x - tap.x) / window.stride_x});
        }
    return stencil;
}

Bands::Bands(const View& x, const View& gate, const Shape& out, Stencil stencil, const Panels& panels)
    : x_(x), gate_(gate), out_(out), stencil_(std::move(stencil)) {
    const int channel_multiple = panels.depthwise ? panels.list[0].width : 1;  // read from a pixel at once
    int right = 0;
    int64_t taps = 0;
    for (const Phase& phase : stencil_.phases)
        for (const Tap& tap : phase.taps) {
            ++taps;
            top_ = std::min(top_, tap.y);
            bottom_ = std::max(bottom_, tap.y);
            left_ = std::min(left_, tap.x);
            right = std::max(right, tap.x);
        }
    const int all_rows = divide_up(out.height, stencil_.cell_height);
    columns_ = divide_up(out.width, stencil_.cell_width);
    patch_width_ = (columns_ - 1) * stencil_.stride_x + right - left_ + 1;
    copies_ = gate || top_ < 0 || left_ < 0 || patch_width_ > x.shape.width || patch_rows(all_rows) > x.shape.height ||
              x.shape.channels % channel_multiple != 0;
    pitch_ = copies_ ? round_up(x.shape.channels, channel_multiple) : x.pitch;
    row_pitch_ = (copies_ ? patch_width_ : x.shape.width) * pitch_;

    // A small patch, but with enough cells to pay for fetching the weights. An even number of bands lets each thread
    // keep to its own part of the image from layer to layer.
    constexpr int most_cells = 256, patch_floats = 16 * 1024;
    const int fewest_cells = std::clamp<int64_t>(taps * panels.inputs * panels.total_width / 2048, 64, 192);
    const int64_t row_floats = int64_t{patch_width_} * x.shape.channels * stencil_.stride_y;
    const int fitting = std::min<int64_t>(patch_floats / row_floats, most_cells / columns_);
    per_image_ = divide_up(all_rows, std::max(fitting, divide_up(fewest_cells, columns_)));
    if (count() % 2 == 1 && all_rows * columns_ >= (per_image_ + 1) * fewest_cells) ++per_image_;
    rows_ = divide_up(all_rows, per_image_);
    per_image_ = divide_up(all_rows, rows_);
}

Region Bands::results(int band) const {
    const int height = rows_ * stencil_.cell_height, first = band % per_image_ * height;
    return {(int64_t{band / per_image_} * out_.height + first) * out_.width,
            std::min(height, out_.height - first) * out_.width, 0, out_.channels};
}

Region Bands::source(int band) const {
    const Shape& in = x_.shape;
    const int top = band % per_image_ * rows_ * stencil_.stride_y + top_;
    const int first = std::clamp(top, 0, in.height), end = std::clamp(top + patch_rows(rows_), 0, in.height);
    return {(int64_t{band / per_image_} * in.height + first) * in.width, (end - first) * in.width, 0, in.channels};
}

int Bands::cells(int band, const Phase& phase) const {
    const int all_rows = divide_up(out_.height - phase.y, stencil_.cell_height);
    return std::min(rows_, all_rows - band % per_image_ * rows_) * columns(phase);
}

const float* Bands::input(int band, float* scratch, bool held) const {
    const Shape& in = x_.shape;
    const int image = band / per_image_, first_row = band % per_image_ * rows_;
    const int top = first_row * stencil_.stride_y + top_;
    const auto row_of_x = [&](int y) { return x_.at<float>((int64_t{image} * in.height + y) * in.width); };
    if (!copies_) return row_of_x(top);
    if (held) return scratch;

    const int rows = patch_rows(std::min(rows_, divide_up(out_.height, stencil_.cell_height) - first_row));
    const int width = std::min(in.width, patch_width_ + left_);
    for (int row = 0; row < rows; ++row) {
        float* line = scratch + int64_t{row} * row_pitch_;
        if (top + row < 0 || top + row >= in.height) {
            std::fill_n(line, row_pitch_, 0);
            continue;
        }
        const Block from(row_of_x(top + row), x_.pitch), to(line - left_ * pitch_, pitch_);
        std::fill(line, to.data, 0);
        if (gate_)
            transform({from, to, {gate_.at<float>(image)}}, width, in.channels);
        else
            copy_padded(from, to, width, in.channels);
        std::fill(to.at(width), line + row_pitch_, 0);
    }
    return scratch;
}

std::vector<int> Bands::cell_offsets(const Phase& phase) const {
    std::vector<int> offsets;
    for (int y = 0; y < rows_; ++y)
        for (int x = 0; x < columns(phase); ++x)
            offsets.push_back(y * stencil_.stride_y * row_pitch_ + x * stencil_.stride_x * pitch_);
    return offsets;
}

std::vector<int> Bands::tap_offsets(const Phase& phase, int channels) const {
    std::vector<int> offsets;
    for (const Tap& tap : phase.taps)
        for (int c = 0; c < channels; ++c)
            offsets.push_back((tap.y - top_) * row_pitch_ + (tap.x - left_) * pitch_ + c);
    return offsets;
}

std::vector<int> Bands::result_pixels(const Phase& phase) const {
    std::vector<int> pixels;
    for (int y = 0; y < rows_; ++y)
        for (int x = 0; x < columns(phase); ++x)
            pixels.push_back((y * stencil_.cell_height + phase.y) * out_.width + x * stencil_.cell_width + phase.x);
    return pixels;
}

std::vector<int> multiples(int step, int count) {
    std::vector<int> values(count);
    for (int i = 0; i < count; ++i) values[i] = i * step;
    return values;
}

}  // namespace dusknet::cpu
