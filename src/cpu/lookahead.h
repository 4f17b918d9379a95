#pragma once
#include <array>

#include "cpu/region.h"

namespace dusknet::cpu {

// Blocks that a thread will soon use. They are fetched a few cache lines at a time while it multiplies, so that memory
// and arithmetic work side by side.
class Lookahead {
public:
    // For a step between these maps. Small ones are near at hand already, and fetching them only takes time.
    Lookahead(const View& x, const View& y) : needed_(x.shape.count() + y.shape.count() > 768 * 1024) {}

    Lookahead* if_needed() { return needed_ ? this : nullptr; }

    void add(const View& map, const Region& region) {
        const Block block(map, region);
        const int pixels = region.pixels, channels = region.channels;
        if (!needed_ || !block || pixels <= 0 || count_ == static_cast<int>(ranges_.size())) return;
        const bool dense = block.pitch == channels;
        const Range range{block.data, block.pitch, dense ? 1 : pixels,
                          divide_up(dense ? pixels * channels : channels, line_floats)};
        ranges_[count_++] = range;
        lines_ += range.rows * range.lines;
    }

    // The multiply-adds that will be reported before the blocks are needed.
    void spread_over(int64_t work) { rate_ = static_cast<float>(lines_) / work; }

    DUSK_HD void advance(int work) {
        owed_ += rate_ * work;
        while (owed_ >= 1 && index_ < count_) {
            const Range& range = ranges_[index_];
            const int end = std::min(range.lines, line_ + static_cast<int>(owed_));
            const float* row = range.data + row_ * range.pitch;
            for (int line = line_; line < end; ++line) __builtin_prefetch(row + line * line_floats, 0, 2);
            owed_ -= end - line_;
            line_ = end;
            if (line_ < range.lines) continue;
            line_ = 0;
            if (++row_ == range.rows) row_ = 0, ++index_;
        }
    }

private:
    static constexpr int line_floats = 16;

    struct Range {
        const float* data;
        int64_t pitch;
        int rows, lines;
    };

    bool needed_;
    std::array<Range, 24> ranges_;
    int count_ = 0, lines_ = 0;
    float rate_ = 0, owed_ = 0;
    int index_ = 0, row_ = 0, line_ = 0;
};

}  // namespace dusknet::cpu
