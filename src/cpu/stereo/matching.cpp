// Semi-global matching on the CPU.
//
// Method   A vector's lanes are neighbouring paths, not disparities, so a step along them needs no shuffle and no
//          reduction. The image is worked in bands as high as a vector is wide. A band sums its vertical paths a
//          square at a time, transposes the square, and adds the horizontal paths. A first sweep records the vertical
//          paths only where they enter each band, so the volume of all pixels by all disparities never exists.
// Checked  Against the plain loops in tests/support/stereo_reference.cpp, on every target.
#include "cpu/stereo/matching.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>
#include <vector>

#include "core/parallel.h"
#include "cpu/stereo/plane.h"
#include "cpu/stereo/speckles.h"
#include "math/stereo.h"

// Unlike cpu/targets.h, this takes AVX-512 only where it can count the bits of a byte. Older chips use AVX2.
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_TARGET_INCLUDE "cpu/stereo/matching.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace dusknet::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::Vec<hn::ScalableTag<uint8_t>>;
constexpr hn::ScalableTag<uint8_t> bytes;
constexpr int lanes = hn::MaxLanes(bytes);

// AVX2 counts bits by looking up half a byte at a time, so there the census is stored in halves.
constexpr int plane_bits = HWY_TARGET == HWY_AVX2 ? 4 : 8, planes = stereo::census_bits / plane_bits;

HWY_INLINE Bytes count_bits(Bytes plane) {
#if HWY_TARGET == HWY_AVX2
    alignas(16) static constexpr uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return hn::TableLookupBytes(hn::LoadDup128(bytes, counts), plane);
#else
    return hn::PopulationCount(plane);
#endif
}

#if HWY_TARGET == HWY_SCALAR
void transpose(const uint8_t* from, ptrdiff_t /*from_pitch*/, uint8_t* to, ptrdiff_t /*to_pitch*/) { *to = *from; }
#else
// Sixteen bytes from every sixteenth row.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const uint8_t* from, ptrdiff_t pitch) {
    if constexpr (hn::MaxLanes(Tag()) == 16) {
        return hn::LoadU(tag, from);
    } else {
        const hn::Half<Tag> half;
        return hn::Combine(tag, load_blocks(half, from + hn::Lanes(half) * pitch, pitch),
                           load_blocks(half, from, pitch));
    }
}

// A square of lanes x lanes bytes. Four perfect shuffles transpose each of its 16x16 blocks.
void transpose(const uint8_t* from, ptrdiff_t from_pitch, uint8_t* to, ptrdiff_t to_pitch) {
    for (int column = 0; column < lanes; column += 16) {
        Bytes rows[5][16];
#pragma GCC unroll 16
        for (int i = 0; i < 16; ++i) rows[0][i] = load_blocks(bytes, from + i * from_pitch + column, from_pitch);
#pragma GCC unroll 32
        for (int pair = 0; pair < 32; ++pair) {
            const int round = pair / 8, i = pair % 8;
            rows[round + 1][2 * i] = hn::InterleaveLower(bytes, rows[round][i], rows[round][i + 8]);
            rows[round + 1][2 * i + 1] = hn::InterleaveUpper(bytes, rows[round][i], rows[round][i + 8]);
        }
#pragma GCC unroll 16
        for (int i = 0; i < 16; ++i) hn::StoreU(rows[4][i], bytes, to + (column + i) * to_pitch);
    }
}
#endif

// What matching reads of one image. Sides are rounded up to whole vectors.
struct Features {
    Plane<uint8_t> grey;    // row y + census_radius
    Plane<uint8_t> census;  // row y * planes + plane
    Plane<uint32_t> slopes;

    explicit Features(MatchingSize size)
        : grey(round_up(size.width, lanes), round_up(size.height, lanes) + 2 * stereo::census_radius,
               stereo::census_radius),
          census(round_up(size.width, lanes), round_up(size.height, lanes) * planes, size.disparities),
          slopes(round_up(size.width, lanes), size.height, stereo::slope_window) {}

    const uint8_t* grey_row(int y) const { return grey.row(y + stereo::census_radius); }
};

void find_grey(const ColourImage& image, const Features& features) {
    const int width = image.width, last_row = image.height - 1;
    const Plane<uint8_t> recent(width, 3);  // row y % 3, before smoothing
    for (int y = -stereo::census_radius, next = 0; y < round_up(image.height, lanes) + stereo::census_radius; ++y) {
        const int centre = std::clamp(y, 0, last_row), lowest = std::min(centre + 1, last_row);
        for (; next <= lowest; ++next) {
            const uint8_t* rgb = image.at(0, next);
            uint8_t* raw = recent.row(next % 3);
#pragma omp simd
            for (int x = 0; x < width; ++x) raw[x] = stereo::grey_of(rgb + 3 * ptrdiff_t{x});
        }
        const uint8_t *above = recent.row(std::max(centre - 1, 0) % 3), *middle = recent.row(centre % 3);
        const uint8_t* below = recent.row(lowest % 3);
        uint8_t* grey = features.grey.row(y + stereo::census_radius);
#pragma omp simd
        for (int x = 0; x < width; ++x) grey[x] = stereo::smoothed(above[x], middle[x], below[x]);
        features.grey.extend(y + stereo::census_radius, width);
    }
}

void describe_row(const Features& features, int y, int width, int height) {
    const uint8_t* grey = features.grey_row(y);
    const ptrdiff_t pitch = features.grey.pitch();
    const int whole_width = round_up(width, lanes);
#pragma GCC unroll 6
    for (int plane = 0; plane < planes; ++plane) {
        uint8_t* census = features.census.row(y * planes + plane);
#pragma omp simd
        for (int x = 0; x < whole_width; ++x) {
            uint8_t bits = 0;
#pragma GCC unroll 8
            for (int i = 0; i < plane_bits; ++i)
                bits |= stereo::census_bit(grey + x, pitch, plane * plane_bits + i) ? 1 << i : 0;
            census[x] = bits;
        }
        features.census.extend(y * planes + plane, width);
    }
    if (y >= height) return;
    uint32_t* slopes = features.slopes.row(y);
#pragma omp simd
    for (int x = 0; x < whole_width; ++x) slopes[x] = stereo::slopes_at(grey + x, pitch);
    features.slopes.extend(y, width);
}

// One pixel on each of `lanes` paths. The right pixel at disparity d is `d * right_step` before `right`.
struct Pixels {
    const uint8_t *left, *right, *grey;
    ptrdiff_t plane_step, right_step;
};

// The state of `lanes` paths, in memory that the caller owns: L for each disparity, a wall that no path crosses,
// the least L and the last grey value.
class Paths {
public:
    static int size(int disparities) { return (disparities + 3) * lanes; }

    Paths(uint8_t* state, int disparities) : state_(state), end_(disparities * lanes) {}

    void restart() const {
        std::fill_n(state_, end_ + 3 * lanes, 0);
        std::fill_n(state_ + end_, lanes, 255);
    }

    // Moves on to the pixels, and calls use(d * lanes, L) for each disparity.
    template <class Use>
    HWY_INLINE void advance(const Pixels& pixels, Use use) const {
        uint8_t* const state = state_;
        const int end = end_;
        uint8_t *least = state + end + lanes, *last_grey = least + lanes;
        HWY_ALIGN uint8_t penalties[lanes];
#pragma omp simd
        for (int i = 0; i < lanes; ++i) penalties[i] = stereo::jump_penalty(pixels.grey[i], last_grey[i]);
        hn::Store(hn::LoadU(bytes, pixels.grey), bytes, last_grey);

        const ptrdiff_t plane_step = pixels.plane_step, right_step = pixels.right_step;
        Bytes left[planes];
#pragma GCC unroll 6
        for (int plane = 0; plane < planes; ++plane) left[plane] = hn::LoadU(bytes, pixels.left + plane * plane_step);
        const Bytes jump = hn::Load(bytes, penalties), step = hn::Set(bytes, stereo::step_penalty);
        const Bytes floor = hn::Load(bytes, least);
        Bytes below = hn::Set(bytes, 255), here = hn::Load(bytes, state), new_floor = below;
        const uint8_t* right = pixels.right;
#pragma GCC unroll 2
        for (ptrdiff_t at = 0; at < end; at += lanes, right -= right_step) {
            const Bytes above = hn::Load(bytes, state + at + lanes);
            Bytes sum = hn::Min(hn::Sub(hn::Min(here, hn::SaturatedAdd(hn::Min(below, above), step)), floor), jump);
#pragma GCC unroll 6
            for (int plane = 0; plane < planes; ++plane)
                sum = hn::Add(sum, count_bits(hn::Xor(left[plane], hn::LoadU(bytes, right + plane * plane_step))));
            hn::Store(sum, bytes, state + at);
            new_floor = hn::Min(new_floor, sum);
            use(at, sum);
            below = here;
            here = above;
        }
        hn::Store(new_floor, bytes, least);
    }

private:
    uint8_t* state_;
    int end_;
};

struct Discard {
    HWY_INLINE void operator()(ptrdiff_t /*at*/, Bytes /*sum*/) const {}
};

// A band's sums outgrow a core's own caches, so a sweep fetches the row that is `ahead`.
struct StoreIn {
    uint8_t* sums;
    ptrdiff_t ahead;
    HWY_INLINE void operator()(ptrdiff_t at, Bytes sum) const {
        __builtin_prefetch(sums + ahead + at);
        hn::Store(sum, bytes, sums + at);
    }
};

struct AddTo {
    uint8_t* sums;
    ptrdiff_t ahead;
    HWY_INLINE void operator()(ptrdiff_t at, Bytes sum) const {
        __builtin_prefetch(sums + ahead + at);
        hn::Store(hn::SaturatedAdd(sum, hn::Load(bytes, sums + at)), bytes, sums + at);
    }
};

// What a thread keeps for the band that it works on. A plane's row is one column of the image, with a lane for each
// of the band's rows.
struct Band {
    static constexpr int left_census = 0, right_census = planes, grey = 2 * planes;  // vectors in a row of `features`
    static constexpr int best = 0, rival = 1, winner = 2, right_best = 3, right_winner = 4;  // and of `choices`

    Plane<uint8_t> sums, features, choices, state;
    int margin;  // the columns left of the image, in `features` and `choices`

    Band(int width, int disparities)
        : sums(disparities * lanes, width),
          features((grey + 1) * lanes, disparities + width),
          choices((right_winner + 1) * lanes, disparities + width),
          state(Paths::size(disparities), 1),
          margin(disparities) {}

    uint8_t* feature(int which, int x) const { return features.row(margin + x) + which * lanes; }
    uint8_t* choice(int which, int x) const { return choices.row(margin + x) + which * lanes; }
    Pixels column(int x) const {
        return {feature(left_census, x), feature(right_census, x), feature(grey, x), lanes, features.pitch()};
    }
};

// Finds column x's winner and its rival, and offers each S to the right pixel that it stands for. Columns come from
// right to left, so that ties go to the lower disparity in both images.
void choose(const Band& band, int x, int disparities) {
    const uint8_t* sums = band.sums.row(x);
    const Bytes one = hn::Set(bytes, 1), worst = hn::Set(bytes, 255);
    Bytes best = worst, winner = hn::Zero(bytes), disparity = hn::Zero(bytes);
    uint8_t *right_best = band.choice(Band::right_best, x), *right_winner = band.choice(Band::right_winner, x);
    const ptrdiff_t pitch = band.choices.pitch();
    for (int d = 0; d < disparities; ++d, right_best -= pitch, right_winner -= pitch) {
        const Bytes sum = hn::Load(bytes, sums + d * lanes), lower = hn::Min(best, sum);
        winner = hn::IfThenElse(hn::Eq(lower, best), winner, disparity);
        best = lower;
        const Bytes offer = hn::Min(sum, hn::Load(bytes, right_best));
        hn::Store(offer, bytes, right_best);
        hn::Store(hn::IfThenElse(hn::Eq(offer, sum), disparity, hn::Load(bytes, right_winner)), bytes, right_winner);
        disparity = hn::Add(disparity, one);
    }
    const Bytes first_near = hn::SaturatedSub(winner, one), last_near = hn::SaturatedAdd(winner, one);
    Bytes rival = worst;
    disparity = hn::Zero(bytes);
    for (int d = 0; d < disparities; ++d) {
        const auto near = hn::Eq(hn::Min(hn::Max(disparity, first_near), last_near), disparity);
        rival = hn::Min(rival, hn::IfThenElse(near, worst, hn::Load(bytes, sums + d * lanes)));
        disparity = hn::Add(disparity, one);
    }
    hn::Store(best, bytes, band.choice(Band::best, x));
    hn::Store(rival, bytes, band.choice(Band::rival, x));
    hn::Store(winner, bytes, band.choice(Band::winner, x));
}

class VectorMatching final : public Matching {
public:
    explicit VectorMatching(MatchingSize size)
        : width_(size.width),
          height_(size.height),
          disparities_(size.disparities),
          strips_(divide_up(width_, lanes)),
          bands_(divide_up(height_, lanes)),
          left_(size),
          right_(size),
          entering_(Paths::size(disparities_), 2 * bands_ * strips_),
          winners_(strips_ * lanes, bands_ * lanes, 1) {}

    Image<float> run(const ColourImage& left, const ColourImage& right) override {
        parallel_for(2, [&](int64_t side) { find_grey(side == 0 ? left : right, side == 0 ? left_ : right_); });
        parallel_for(2 * bands_, [&](int64_t item) {
            for (int y = item / 2 * lanes, end = y + lanes; y < end; ++y)
                describe_row(item % 2 == 0 ? left_ : right_, y, width_, height_);
        });
        parallel_for(2 * strips_, [&](int64_t item) { record_entries(item / 2, item % 2 == 0 ? 1 : -1); });
        match_bands();
        Image<uint8_t> whole(width_, height_, 1);
        for_each_row([&](int y) { take_medians(y, whole.at(0, y)); });
        remove_speckles(whole);
        Image<float> disparity(width_, height_, 1, no_reading);
        for_each_row([&](int y) { refine(y, whole.at(0, y), disparity.at(0, y)); });
        return disparity;
    }

private:
    template <class Work>
    void for_each_row(Work work) const {
        parallel_for(divide_up(height_, 16), [&](int64_t group) {
            for (int y = group * 16, end = std::min(y + 16, height_); y < end; ++y) work(y);
        });
    }

    // The vertical paths of a strip as they enter a band, going down (1) or up (-1).
    uint8_t* entering(int strip, int band, int direction) const {
        return entering_.row(2 * (band * strips_ + strip) + (direction > 0 ? 0 : 1));
    }

    Pixels row(int strip, int y) const {
        const int x = strip * lanes;
        return {left_.census.row(y * planes) + x, right_.census.row(y * planes) + x, left_.grey_row(y) + x,
                left_.census.pitch(), 1};
    }

    int rows_in(int band) const { return std::min(lanes, height_ - band * lanes); }

    void record_entries(int strip, int direction) const {
        const int first = direction > 0 ? 0 : bands_ - 1, last = bands_ - 1 - first;
        Paths(entering(strip, first, direction), disparities_).restart();
        for (int band = first; band != last; band += direction) {
            uint8_t* state = entering(strip, band + direction, direction);
            std::copy_n(entering(strip, band, direction), Paths::size(disparities_), state);
            for (int i = 0, rows = rows_in(band); i < rows; ++i)
                Paths(state, disparities_)
                    .advance(row(strip, band * lanes + (direction > 0 ? i : rows - 1 - i)), Discard{});
        }
    }

    // Leaves a square's two vertical sums in the band, by column.
    void sum_vertically(const Band& band, int index, int strip) const {
        const int x = strip * lanes, y = index * lanes, rows = rows_in(index);
        const ptrdiff_t pitch = band.sums.pitch();
        const Paths down(entering(strip, index, 1), disparities_), up(entering(strip, index, -1), disparities_);
        for (int i = 0; i < rows; ++i) down.advance(row(strip, y + i), StoreIn{band.sums.row(x + i), pitch});
        for (int i = rows - 1; i >= 0; --i) up.advance(row(strip, y + i), AddTo{band.sums.row(x + i), -pitch});
        for (int d = 0; d < disparities_; ++d) {
            uint8_t* square = band.sums.row(x) + d * lanes;
            HWY_ALIGN uint8_t turned[lanes * lanes];
            transpose(square, pitch, turned, lanes);
            for (int i = 0; i < lanes; ++i) hn::Store(hn::Load(bytes, turned + i * lanes), bytes, square + i * pitch);
        }
    }

    void transpose_features(const Band& band, int y) const {
        const ptrdiff_t pitch = band.features.pitch(), census_pitch = planes * left_.census.pitch();
        for (int x = 0; x < width_; x += lanes) {
            transpose(left_.grey_row(y) + x, left_.grey.pitch(), band.feature(Band::grey, x), pitch);
            for (int plane = 0; plane < planes; ++plane) {
                const int line = y * planes + plane;
                transpose(left_.census.row(line) + x, census_pitch, band.feature(Band::left_census + plane, x), pitch);
                transpose(right_.census.row(line) + x, census_pitch, band.feature(Band::right_census + plane, x),
                          pitch);
            }
        }
        for (int x = -band.margin; x < 0; ++x)
            std::copy_n(band.feature(Band::right_census, 0), planes * lanes, band.feature(Band::right_census, x));
    }

    void match_bands() {
        const int workers = std::min(thread_count(), bands_);
        workers_bands_.resize(workers);
        std::atomic<int> next = 0;
        parallel_for(workers, [&](int64_t worker) {
            std::optional<Band>& band = workers_bands_[worker];
            for (int index = next++; index < bands_; index = next++)
                match_band(band ? *band : band.emplace(strips_ * lanes, disparities_), index);
        });
    }

    void match_band(const Band& band, int index) const {
        transpose_features(band, index * lanes);
        const Paths across(band.state.row(0), disparities_);
        across.restart();
        for (int x = 0; x < width_; ++x) {
            if (x % lanes == 0) sum_vertically(band, index, x / lanes);
            across.advance(band.column(x), AddTo{band.sums.row(x), band.sums.pitch()});
        }
        across.restart();
        for (int x = -band.margin; x < width_; ++x) std::fill_n(band.choice(Band::right_best, x), lanes, 255);
        for (int x = width_ - 1; x >= 0; --x) {
            across.advance(band.column(x), AddTo{band.sums.row(x), -band.sums.pitch()});
            choose(band, x, disparities_);
        }
        keep_sure_winners(band, index);
    }

    void keep_sure_winners(const Band& band, int index) const {
        const int rows = rows_in(index);
        const ptrdiff_t pitch = band.choices.pitch();
        for (int x = 0; x < width_; ++x) {
            const uint8_t *best = band.choice(Band::best, x), *rival = band.choice(Band::rival, x);
            const uint8_t* right_winner = band.choice(Band::right_winner, x);
            uint8_t* winner = band.choice(Band::winner, x);
            HWY_ALIGN uint8_t seen_from_right[lanes];
            for (int i = 0; i < lanes; ++i) seen_from_right[i] = right_winner[i - winner[i] * pitch];
            const uint8_t last_inside = std::clamp(x - 1, 0, 255);
#pragma omp simd
            for (int i = 0; i < lanes; ++i) {
                const uint8_t unique = stereo::is_unique(best[i], rival[i]) ? winner[i] : stereo::unmatched;
                const uint8_t inside = unique <= last_inside ? unique : stereo::unmatched;
                winner[i] = stereo::agree(inside, seen_from_right[i]) ? inside : stereo::unmatched;
            }
        }
        for (int x = 0; x < width_; x += lanes)
            transpose(band.choice(Band::winner, x), pitch, winners_.row(index * lanes) + x, winners_.pitch());
        for (int i = 0; i < rows; ++i) winners_.extend(index * lanes + i, width_);
    }

    void take_medians(int y, uint8_t* medians) const {
        const uint8_t *above = winners_.row(std::max(y - 1, 0)), *middle = winners_.row(y);
        const uint8_t* below = winners_.row(std::min(y + 1, height_ - 1));
        const int width = width_;
#pragma omp simd
        for (int x = 0; x < width; ++x) medians[x] = stereo::median_of(above + x, middle + x, below + x, -1, 0, 1);
    }

    static HWY_INLINE int window_difference(const uint32_t* left, const uint32_t* right) {
        const auto *a = reinterpret_cast<const uint8_t*>(left), *b = reinterpret_cast<const uint8_t*>(right);
        int sum = 0;
        for (int i = 0; i < 4 * stereo::slope_window; ++i) sum += std::abs(a[i] - b[i]);
        return sum;
    }

    void refine(int y, const uint8_t* whole, float* disparity) const {
        const uint32_t* left = left_.slopes.row(y) - stereo::slope_window / 2;
        const uint32_t* right = right_.slopes.row(y) - stereo::slope_window / 2;
        constexpr int chunk = 256;
        for (int first = 0; first < width_; first += chunk) {
            const int count = std::min(chunk, width_ - first);
            int differences[3][chunk];
            for (int i = 0, x = first; i < count; ++i, ++x) {
#pragma GCC unroll 3
                for (int k = 0; k < 3; ++k)
                    differences[k][i] = window_difference(left + x, right + x - whole[x] + 1 - k);
            }
#pragma omp simd
            for (int i = 0; i < count; ++i)
                disparity[first + i] =
                    stereo::refined(whole[first + i], differences[0][i], differences[1][i], differences[2][i]);
        }
    }

    int width_, height_, disparities_, strips_, bands_;
    Features left_, right_;
    Plane<uint8_t> entering_, winners_;
    std::vector<std::optional<Band>> workers_bands_;
};

std::unique_ptr<Matching> prepare(MatchingSize size) { return std::make_unique<VectorMatching>(size); }

}  // namespace
}  // namespace dusknet::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dusknet::cpu {

HWY_EXPORT(prepare);

std::unique_ptr<Matching> prepare_matching(MatchingSize size) { return HWY_DYNAMIC_DISPATCH(prepare)(size); }

}  // namespace dusknet::cpu
#endif
