// Sums over pixels take two kernels. The first, often a convolution, leaves partial sums; the second adds them in a
// fixed order and in double, and makes the step's results of them.
#pragma once
#include <vector_types.h>

#include "cuda/runtime/queue.h"
#include "plan/steps.h"

namespace dusknet::cuda {

// Two sums for each [section][row][channel]. Rows are added up; sections are kept apart.
struct Partials {
    float2* data = nullptr;
    int sections = 0, rows = 0, channels = 0;

    Partials() = default;
    Partials(Queue& queue, int section_count, int row_count, int channel_count)
        : data(queue.take<float2>(size_t{1} * section_count * row_count * channel_count)),
          sections(section_count),
          rows(row_count),
          channels(channel_count) {}

    DUSK_HD explicit operator bool() const { return rows != 0; }
    // `row` counts through all the sections.
    DUSK_HD float2& at(int row, int channel) const { return data[int64_t{row} * channels + channel]; }
};

// What was taken from x before it was summed, so that a large mean does not drown the variance in f32.
enum class Centring : uint8_t { none, first_pixel, mean };

// From the sums of x and of its square.
void finish_moments(Queue& queue, const Partials& partials, const step::Moments& step, Centring centring);
// From the sums of dz and of dz * x.
void finish_back_sums(Queue& queue, const Partials& partials, const step::NormalizeBackSums& step, Centring centring);
// y[section][channel] = factor * the first sum.
void finish_scaled(Queue& queue, const Partials& partials, const View& y, float factor);

}  // namespace dusknet::cuda
