#include "support/stereo_reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "math/stereo.h"

namespace dusknet::test {
namespace {

constexpr std::pair<int, int> directions[] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

template <class T>
bool inside(const Image<T>& image, int x, int y) {
    return x >= 0 && x < image.width && y >= 0 && y < image.height;
}

template <class T>
const T* nearest(const Image<T>& image, int x, int y) {
    return image.at(std::clamp(x, 0, image.width - 1), std::clamp(y, 0, image.height - 1));
}

struct Description {
    Image<uint8_t> grey;
    Image<uint32_t> census, slopes;
};

Description describe(const ColourImage& image) {
    Description result{{image.width, image.height, 1}, {image.width, image.height, 1}, {image.width, image.height, 1}};
    for (int y = 0; y < image.height; ++y)
        for (int x = 0; x < image.width; ++x) {
            const auto grey = [&](int row) { return stereo::grey_of(nearest(image, x, row)); };
            *result.grey.at(x, y) = stereo::smoothed(grey(y - 1), grey(y), grey(y + 1));
        }
    for (int y = 0; y < image.height; ++y)
        for (int x = 0; x < image.width; ++x) {
            uint8_t window[49];
            for (int i = 0; i < 49; ++i) window[i] = *nearest(result.grey, x + i % 7 - 3, y + i / 7 - 3);
            uint32_t& census = *result.census.at(x, y);
            for (const int i : {8, 9, 11, 12, 22, 23, 25, 26, 36, 37, 39, 40})
                census = 2 * census + (window[i - 1] > window[i + 1] ? 1 : 0);
            for (int i = 1; i < 24; i += 2) census = 2 * census + (window[i] > window[48 - i] ? 1 : 0);
            *result.slopes.at(x, y) = stereo::slopes_at(window + 24, 7);
        }
    return result;
}

Image<int> sum_paths(const Description& left, const Description& right, int disparities) {
    const int width = left.grey.width, height = left.grey.height;
    Image<int> sums(width, height, disparities), path = sums;
    for (const auto& [dx, dy] : directions)
        for (int i = 0; i < width * height; ++i) {
            const int pixel = dx + dy > 0 ? i : width * height - 1 - i, x = pixel % width, y = pixel / width;
            const int* last = inside(path, x - dx, y - dy) ? path.at(x - dx, y - dy) : nullptr;
            const int least = last != nullptr ? *std::min_element(last, last + disparities) : 0;
            const int jump = stereo::jump_penalty(*left.grey.at(x, y), *nearest(left.grey, x - dx, y - dy));
            for (int d = 0; d < disparities; ++d) {
                int best = last != nullptr ? std::min(last[d], least + jump) : 0;
                for (const int near : {d - 1, d + 1})
                    if (last != nullptr && near >= 0 && near < disparities)
                        best = std::min(best, last[near] + stereo::step_penalty);
                const int cost = std::popcount(*left.census.at(x, y) ^ *nearest(right.census, x - d, y));
                path.at(x, y)[d] = cost + best - least;
                sums.at(x, y)[d] = std::min(255, sums.at(x, y)[d] + path.at(x, y)[d]);
            }
        }
    return sums;
}

int sure_winner(const Image<int>& sums, int x, int y) {
    const int* sum = sums.at(x, y);
    const int winner = std::min_element(sum, sum + sums.channels) - sum, right_x = x - winner;
    if (right_x <= 0) return 0;
    int rival = 255, right_winner = 0;
    for (int d = 0; d < sums.channels; ++d) {
        if (std::abs(d - winner) > 1) rival = std::min(rival, sum[d]);
        if (right_x + d < sums.width && sums.at(right_x + d, y)[d] < sums.at(right_x + right_winner, y)[right_winner])
            right_winner = d;
    }
    return stereo::is_unique(sum[winner], rival) && std::abs(winner - right_winner) <= 1 ? winner : 0;
}

void remove_speckles(Image<int>& whole) {
    Image<uint8_t> seen(whole.width, whole.height, 1);
    for (int pixel = 0; pixel < whole.width * whole.height; ++pixel) {
        if (std::exchange(seen.pixels[pixel], 1) != 0) continue;
        std::vector<int> patch{pixel};
        for (size_t i = 0; i < patch.size(); ++i)
            for (const auto& [dx, dy] : directions) {
                const int x = patch[i] % whole.width + dx, y = patch[i] / whole.width + dy;
                if (inside(whole, x, y) && stereo::joined(*whole.at(x, y), whole.pixels[patch[i]]) &&
                    std::exchange(*seen.at(x, y), 1) == 0)
                    patch.push_back(y * whole.width + x);
            }
        if (std::ssize(patch) <= stereo::largest_speckle)
            for (const int member : patch) whole.pixels[member] = 0;
    }
}

float refine(const Description& left, const Description& right, int x, int y, int whole) {
    const auto difference = [&](int d) {
        int sum = 0;
        for (int i = -4; i < 4; ++i)
            for (const int shift : {0, 8, 16})
                sum += stereo::gap(*nearest(left.slopes, x + i, y) >> shift,
                                   *nearest(right.slopes, x + i - d, y) >> shift);
        return sum;
    };
    return stereo::refined(whole, difference(whole - 1), difference(whole), difference(whole + 1));
}

}  // namespace

Image<float> reference_disparity(const ColourImage& left, const ColourImage& right, int disparities) {
    const int width = left.width, height = left.height;
    const Description left_words = describe(left), right_words = describe(right);
    const Image<int> sums = sum_paths(left_words, right_words, disparities);
    Image<int> winners(width, height, 1), medians = winners;
    for (int i = 0; i < width * height; ++i) winners.pixels[i] = sure_winner(sums, i % width, i / width);
    for (int i = 0; i < width * height; ++i) {
        int window[9];
        for (int k = 0; k < 9; ++k) window[k] = *nearest(winners, i % width + k % 3 - 1, i / width + k / 3 - 1);
        std::ranges::sort(window);
        medians.pixels[i] = window[4];
    }
    remove_speckles(medians);
    Image<float> disparity(width, height, 1);
    for (int i = 0; i < width * height; ++i)
        disparity.pixels[i] = refine(left_words, right_words, i % width, i / width, medians.pixels[i]);
    return disparity;
}

double filled_d1(Image<float> disparity, const Image<float>& truth) {
    for (int y = 0; y < disparity.height; ++y) {
        float *row = disparity.at(0, y), *end = row + disparity.width;
        for (float* gap = std::find(row, end, no_reading); gap != end; gap = std::find(gap, end, no_reading)) {
            float* next = std::find_if(gap, end, [](float value) { return value != no_reading; });
            const float fill = std::min(gap == row ? INFINITY : gap[-1], next == end ? INFINITY : *next);
            gap = std::fill_n(gap, next - gap, fill);  // a row with nothing counts as wrong
        }
    }
    int known = 0, wrong = 0;
    for (size_t i = 0; i < truth.pixels.size(); ++i) {
        if (truth.pixels[i] == no_reading) continue;
        ++known;
        wrong += std::abs(disparity.pixels[i] - truth.pixels[i]) > std::max(3.0F, 0.05F * truth.pixels[i]) ? 1 : 0;
    }
    return 100.0 * wrong / known;
}

}  // namespace dusknet::test
