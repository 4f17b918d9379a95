// Semi-global matching on the GPU, in seven kernels.
//
// Computes   math/stereo.h.
// Method     A warp walks one path with L for all disparities in its registers, two to a word, and every path of all
//            four directions is in one launch. Costs are counted from the census on the way and never stored; the
//            only volume that crosses memory is L, once out and once back, at a byte a value.
// Writes     The atomics take minima and unite sets, so the same pair always gives the same map.
// Checked    Against the plain loops in tests/support/stereo_reference.cpp.
#include "cuda/runtime/launch.cuh"
#include "cuda/stereo/kernels.h"
#include "math/stereo.h"

namespace dusknet::cuda {
namespace {

using stereo::clamped;

constexpr unsigned whole_warp = 0xffffffff;
constexpr uint32_t census_mask = (1U << stereo::census_bits) - 1;
constexpr int tile_rows = 8;  // the per-pixel kernels have a warp for 32 columns of one row

DUSK_DEVICE int column_of_thread() { return blockIdx.x * 32 + threadIdx.x; }
DUSK_DEVICE int row_of_thread() { return blockIdx.y * tile_rows + threadIdx.y; }

DUSK_DEVICE uint32_t warp_minimum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(whole_warp, value);
#else
    for (int reach = 16; reach > 0; reach /= 2) value = min(value, __shfl_xor_sync(whole_warp, value, reach));
    return value;
#endif
}

// The same 16-bit value in both halves of a word.
DUSK_DEVICE uint32_t twice(uint32_t value) { return value * 0x10001; }

// blockIdx.z is 0 for the left image and 1 for the right.
__global__ void describe(StereoJob job) {
    constexpr int radius = stereo::census_radius, pitch = 32 + 2 * radius, rows = tile_rows + 2 * radius;
    __shared__ uint8_t tile[rows * pitch];
    const size_t first_pixel = blockIdx.z * job.pixels();
    const int tile_x = blockIdx.x * 32 - radius, tile_y = blockIdx.y * tile_rows - radius;
    for (int i = threadIdx.y * 32 + threadIdx.x; i < rows * pitch; i += 32 * tile_rows) {
        const int x = clamped(tile_x + i % pitch, 0, job.width - 1), y = clamped(tile_y + i / pitch, 0, job.height - 1);
        const auto grey = [&](int row) { return stereo::grey_of(job.rgb + 3 * (first_pixel + row * job.width + x)); };
        tile[i] = stereo::smoothed(grey(max(y - 1, 0)), grey(y), grey(min(y + 1, job.height - 1)));
    }
    __syncthreads();
    const int x = column_of_thread(), y = row_of_thread();
    if (y >= job.height) return;

    const uint8_t* grey = tile + (y - tile_y) * pitch + (x - tile_x);
    uint32_t census = 0;
#pragma unroll
    for (int bit = 0; bit < stereo::census_bits; ++bit) census |= stereo::census_bit(grey, pitch, bit) ? 1U << bit : 0;
    if (blockIdx.z == 1 && blockIdx.x == 0) {  // column 0 also stands for the columns left of the image
        const uint32_t edge = __shfl_sync(whole_warp, census, 0);
        for (int outside = x - StereoJob::margin; outside < 0; outside += 32)
            job.right[job.right_index(outside, y)] = {edge, edge, edge, edge};
    }
    if (x >= job.width) return;

    job.slopes[first_pixel + y * job.width + x] = stereo::slopes_at(grey, pitch);
    if (blockIdx.z == 0) {
        job.left[y * job.width + x] = census | uint32_t{*grey} << stereo::census_bits;
        return;
    }
    for (int k = 0; k < 4; ++k)
        for (int reader = x == 0 ? 0 : x + k; reader <= min(x + k, job.width - 1); ++reader)
            reinterpret_cast<uint32_t*>(job.right + job.right_index(reader, y))[k] = census;
}

// A lane's share of one path. Of quad q's four disparities, `even` has the first and third, and `odd` the others.
template <int Quads>
class Path {
public:
    DUSK_DEVICE Path(int lane, int disparities) : lane_(lane) {
#pragma unroll
        for (int q = 0; q < Quads; ++q) {
            const int d = 4 * (lane * Quads + q);
            const auto wall_at = [&](int k) { return d + k < disparities ? 0 : wall; };
            even_[q] = even_wall_[q] = wall_at(0) | wall_at(2) << 16;
            odd_[q] = odd_wall_[q] = wall_at(1) | wall_at(3) << 16;
        }
    }

    // `left` is the census word, with the jump penalty in its top byte.
    DUSK_DEVICE void advance(uint32_t left, const uint4 (&right)[Quads], uint32_t* out) {
        const uint32_t jump = floor_ + twice(left >> stereo::census_bits), step = twice(stereo::step_penalty);
        const uint32_t census = left & census_mask;
        uint32_t before = __shfl_up_sync(whole_warp, odd_[Quads - 1], 1);
        uint32_t after = __shfl_down_sync(whole_warp, even_[0], 1);
        if (lane_ == 0) before = twice(wall);
        if (lane_ == 31) after = twice(wall);

        uint32_t least = 0xffffffff;
#pragma unroll
        for (int q = 0; q < Quads; ++q) {
            const uint32_t even = even_[q], odd = odd_[q];
            const uint32_t below = __byte_perm(before, odd, 0x5432);
            const uint32_t above = __byte_perm(even, q + 1 < Quads ? even_[(q + 1) % Quads] : after, 0x5432);
            const auto next = [&](uint32_t here, uint32_t lower, uint32_t higher, uint32_t first, uint32_t second) {
                const uint32_t costs = __popc(census ^ first) + (__popc(census ^ second) << 16);
                return __viaddmin_u16x2(__vminu2(lower, higher), step, __vminu2(here, jump)) - floor_ + costs;
            };
            even_[q] = next(even, below, odd, right[q].x, right[q].z) + even_wall_[q];
            odd_[q] = next(odd, even, above, right[q].y, right[q].w) + odd_wall_[q];
            out[q] = even_[q] | odd_[q] << 8;
            least = __vimin3_u16x2(least, even_[q], odd_[q]);
            before = odd;
        }
        floor_ = warp_minimum(__vminu2(least, __byte_perm(least, 0, 0x1032)));
    }

private:
    // The extra cost of a disparity that is not searched: more than any L, and L with it still fits a byte.
    static constexpr uint32_t wall = 128;
    static_assert(stereo::census_bits + stereo::largest_jump_penalty < wall);

    uint32_t even_[Quads], odd_[Quads], even_wall_[Quads], odd_wall_[Quads];
    uint32_t floor_ = 0;  // the least L, in both halves
    int lane_;
};

// A warp for each path: the rows rightwards and leftwards, which are the longest, then the columns down and up.
template <int Quads>
__global__ void aggregate(StereoJob job) {
    const int lane = threadIdx.x % 32;
    int line = thread_index() / 32;
    if (line >= 2 * (job.height + job.width)) return;
    const bool across = line < 2 * job.height;
    if (!across) line -= 2 * job.height;
    const int lines = across ? job.height : job.width, length = across ? job.width : job.height;
    const bool forwards = line < lines;
    if (!forwards) line -= lines;
    const int direction = forwards ? 1 : -1, start = forwards ? 0 : length - 1;
    const int x_step = across ? direction : 0, y_step = across ? 0 : direction;
    const int first_x = across ? start : line, first_y = across ? line : start;

    const size_t volume = (across ? 0 : 2) + (forwards ? 0 : 1);
    uint32_t* out = job.paths + ((volume * job.pixels() + first_y * job.width + first_x) * 32 + lane) * Quads;
    const int pixel_step = y_step * job.width + x_step;
    const uint32_t* left = job.left + first_y * job.width + first_x;
    // The right image's words repeat their layout every four steps.
    const int right_stride = x_step + 4 * y_step * job.right_pitch();
    const auto right_at = [&](int step) {
        return job.right + job.right_index(first_x + step * x_step, first_y + step * y_step) - lane * Quads;
    };
    const uint4* right_phases[] = {right_at(0), right_at(1), right_at(2), right_at(3)};

    Path<Quads> path(lane, job.disparities);
    for (int done = 0; done < length; done += 32) {
        // Each lane prepares one of the next 32 pixels for all.
        const int mine = min(done + lane, length - 1), count = min(32, length - done);
        const uint32_t word = __ldg(left + mine * pixel_step), previous = __ldg(left + max(mine - 1, 0) * pixel_step);
        const uint32_t penalty = stereo::jump_penalty(word >> stereo::census_bits, previous >> stereo::census_bits);
        const uint32_t prepared = (word & census_mask) | penalty << stereo::census_bits;
        const auto load = [](const uint4* first, uint4(&right)[Quads]) {
#pragma unroll
            for (int q = 0; q < Quads; ++q) right[q] = __ldg(first - q);
        };
        const auto advance = [&](int i, const uint4(&right)[Quads]) {
            path.advance(__shfl_sync(whole_warp, prepared, i), right, out);
            out += pixel_step * 32 * Quads;
        };

        // A whole run is loaded before its first pixel is used, so the chain of steps meets one latency for all.
        constexpr int run = 8 / Quads;
        uint4 right[run][Quads];
        int i = 0;
        for (; i + run <= count; i += run) {
#pragma unroll
            for (int k = 0; k < run; ++k) {
                load(right_phases[k % 4], right[k]);
                right_phases[k % 4] += right_stride;
            }
#pragma unroll
            for (int k = 0; k < run; ++k) advance(i + k, right[k]);
        }
#pragma unroll 1
        for (; i < count; ++i) {
            load(right_at(done + i), right[0]);
            advance(i, right[0]);
        }
    }
}

constexpr int choosing_warps = 12;  // a multiple of 4, so that a warp keeps its place in right_index()'s layout

// A block for each row, and a warp for each of its pixels in turn. A key is S << 8 | d, so the least key is the
// winner with ties to the lower disparity. Shared memory has each right pixel's least key, then the left winners.
template <int Quads>
__global__ void __launch_bounds__(32 * choosing_warps) choose(StereoJob job) {
    extern __shared__ uint32_t right_keys[];
    auto* winners = reinterpret_cast<uint8_t*>(right_keys + job.right_pitch());
    const int lane = threadIdx.x % 32, first_pixel = blockIdx.x * job.width;
    constexpr uint32_t none = 0xffff;
    for (int i = threadIdx.x; i < job.right_pitch(); i += blockDim.x) right_keys[i] = none;
    __syncthreads();

    // What a lane's disparities keep from one pixel to the next: their part of the key, and where the key is offered.
    const int warp = threadIdx.x / 32;
    uint32_t tags[4 * Quads];
    uint32_t* offers[4 * Quads];
#pragma unroll
    for (int i = 0; i < 4 * Quads; ++i) {
        const int d = 4 * Quads * lane + i;
        tags[i] = d < job.disparities ? d : none;
        offers[i] = right_keys + job.right_index(warp - d, 0);
    }

    const size_t volume = job.pixels() * 32 * Quads;
    const uint32_t* paths = job.paths + (static_cast<size_t>(first_pixel + warp) * 32 + lane) * Quads;
#pragma unroll 2
    for (int x = warp; x < job.width; x += choosing_warps, paths += choosing_warps * 32 * Quads) {
        uint32_t keys[4 * Quads], best = none;
#pragma unroll
        for (int q = 0; q < Quads; ++q) {
            // Two paths add within a byte. Only disparities that are not searched carry, and into others like them.
            const uint32_t across = __ldg(paths + q) + __ldg(paths + q + volume);
            const uint32_t upright = __ldg(paths + q + 2 * volume) + __ldg(paths + q + 3 * volume);
            const auto add = [&](uint32_t two_bytes) {
                return __viaddmin_u16x2(__byte_perm(across, 0, two_bytes), __byte_perm(upright, 0, two_bytes),
                                        twice(255));
            };
            const uint32_t sums[] = {add(0x4140), add(0x4342)};
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                const int i = 4 * q + k;
                keys[i] = __byte_perm(sums[k / 2], 0, k % 2 == 0 ? 0x4404 : 0x4424) | tags[i];
                best = min(best, keys[i]);
                atomicMin(offers[i], keys[i]);
                offers[i] += choosing_warps / 4;
            }
        }
        best = warp_minimum(best);
        const int winner = best & 255;
        uint32_t rival = none;
#pragma unroll
        for (int i = 0; i < 4 * Quads; ++i)
            if (tags[i] + 1 - winner > 2) rival = min(rival, keys[i]);
        rival = warp_minimum(rival);
        if (lane == 0) winners[x] = stereo::is_unique(best >> 8, rival >> 8) && winner < x ? winner : stereo::unmatched;
    }
    __syncthreads();

    for (int x = threadIdx.x; x < job.width; x += blockDim.x) {
        const uint8_t winner = winners[x], seen_from_right = right_keys[job.right_index(x - winner, 0)] & 255;
        job.winners[first_pixel + x] = stereo::agree(winner, seen_from_right) ? winner : stereo::unmatched;
    }
}

// Also makes a set of each run of joined pixels within a warp. A run's first pixel holds its area.
__global__ void take_medians(StereoJob job) {
    const int x = column_of_thread(), y = row_of_thread(), lane = threadIdx.x;
    if (y >= job.height) return;
    const auto row = [&](int index) { return job.winners + clamped(index, 0, job.height - 1) * job.width; };
    uint8_t median = stereo::unmatched;
    if (x < job.width)
        median = stereo::median_of(row(y - 1), row(y), row(y + 1), max(x - 1, 0), x, min(x + 1, job.width - 1));
    const uint8_t before = __shfl_up_sync(whole_warp, int{median}, 1);
    const uint32_t starts = __ballot_sync(whole_warp, lane == 0 || !stereo::joined(before, median));
    if (x >= job.width) return;

    const int pixel = y * job.width + x, into_run = __clz(starts << (31 - lane));
    const uint32_t later_starts = starts >> lane >> 1;
    job.medians[pixel] = median;
    job.parents[pixel] = pixel - into_run;
    job.areas[pixel] = into_run > 0 ? 0 : later_starts != 0 ? __ffs(later_starts) : 32 - lane;
}

// Shortens the way as it goes. Parents only ever fall, and only a root's changes its set, so races are harmless.
DUSK_DEVICE int root_of(volatile int* parents, int pixel) {
    for (int parent = parents[pixel]; parent != pixel;) {
        const int grandparent = parents[parent];
        if (grandparent != parent) parents[pixel] = grandparent;
        pixel = parent;
        parent = grandparent;
    }
    return pixel;
}

DUSK_DEVICE void unite(int* parents, int a, int b) {
    while (true) {
        a = root_of(parents, a);
        b = root_of(parents, b);
        if (a == b || atomicCAS(parents + max(a, b), max(a, b), min(a, b)) == max(a, b)) return;
    }
}

__global__ void join_runs(StereoJob job) {
    const int x = column_of_thread(), y = row_of_thread(), pixel = y * job.width + x, above = pixel - job.width;
    if (x >= job.width || y >= job.height) return;
    const auto joined = [&](int a, int b) { return stereo::joined(job.medians[a], job.medians[b]); };
    const bool joins_left = x > 0 && joined(pixel, pixel - 1);
    if (joins_left && threadIdx.x == 0) unite(job.parents, pixel, pixel - 1);
    if (y == 0 || !joined(pixel, above)) return;
    const bool linked_from_left = joins_left && joined(pixel - 1, above - 1) && joined(above - 1, above);
    if (!linked_from_left) unite(job.parents, pixel, above);
}

// A patch's count stops once it is no speckle, so that a large patch's runs do not queue at one address.
__global__ void measure_patches(StereoJob job) {
    const int x = column_of_thread(), y = row_of_thread(), pixel = y * job.width + x;
    if (x >= job.width || y >= job.height || job.areas[pixel] == 0) return;
    const int root = root_of(job.parents, pixel);
    const volatile int* areas = job.areas;
    if (root != pixel && areas[root] <= stereo::largest_speckle) atomicAdd(job.areas + root, job.areas[pixel]);
}

__global__ void refine(StereoJob job) {
    const int x = column_of_thread(), y = row_of_thread(), pixel = y * job.width + x;
    if (x >= job.width || y >= job.height) return;
    const bool is_speckle = job.areas[root_of(job.parents, pixel)] <= stereo::largest_speckle;
    const int whole = is_speckle ? stereo::unmatched : job.medians[pixel];
    const uint32_t *left = job.slopes + y * job.width, *right = left + job.pixels();
    int differences[3] = {};
#pragma unroll
    for (int i = -stereo::slope_window / 2; i < stereo::slope_window / 2; ++i) {
        const uint32_t slopes = left[clamped(x + i, 0, job.width - 1)];
#pragma unroll
        for (int k = 0; k < 3; ++k)
            differences[k] += __vsadu4(slopes, right[clamped(x + i - whole + 1 - k, 0, job.width - 1)]);
    }
    job.disparity[pixel] = stereo::refined(whole, differences[0], differences[1], differences[2]);
}

}  // namespace

void match_stereo(const StereoJob& job, cudaStream_t stream) {
    const auto each_pixel = [&](int images) {
        return Launch{dim3(divide_up(job.width, 32), divide_up(job.height, tile_rows), images), dim3(32, tile_rows),
                      stream};
    };
    const int row_bytes = job.right_pitch() * sizeof(uint32_t) + job.width;
    launch(describe, each_pixel(2), job);
    launch(job.quads() == 1 ? aggregate<1> : aggregate<2>, threads_for(2 * (job.width + job.height) * 32, stream, 128),
           job);
    launch(job.quads() == 1 ? choose<1> : choose<2>, {dim3(job.height), dim3(32 * choosing_warps), stream, row_bytes},
           job);
    for (const auto kernel : {take_medians, join_runs, measure_patches, refine}) launch(kernel, each_pixel(1), job);
}

}  // namespace dusknet::cuda
