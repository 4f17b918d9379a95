#include "cpu/sums.h"

#include "cpu/operation.h"

namespace dusknet::cpu {
namespace {

void write_totals(const step::Moments& step, const PartialSums::Totals& totals) {
    const int64_t count = step.x.shape.pixels();
    for (int c = 0; c < step.x.shape.channels; ++c) {
        const double mean = totals.first[c] / count, variance = totals.second[c] / count - mean * mean;
        step.mean.at<float>()[c] = mean;
        step.variance.at<float>()[c] = variance < 0 ? 0 : variance;
        if (step.running_mean)
            track_statistics(step.running_mean.at<float>()[c], step.running_variance.at<float>()[c],
                             step.mean.at<float>()[c], step.variance.at<float>()[c], count,
                             step.controls.at<Controls>()->statistics_weight);
    }
}

void write_totals(const step::NormalizeBackSums& step, const PartialSums::Totals& totals) {
    for (int c = 0; c < step.x.shape.channels; ++c) {
        const float dz = totals.first[c];
        const float dz_normal = totals.second[c] * inverse_deviation(step.norm.variance.at<float>()[c]);
        if (step.sum_dz) step.sum_dz.at<float>()[c] = dz;
        if (step.sum_dz_normal) step.sum_dz_normal.at<float>()[c] = dz_normal;
        if (step.dshift) step.dshift.at<float>()[c] += dz;
        if (step.dscale) step.dscale.at<float>()[c] += dz_normal;
    }
}

Norm norm_of(const NormSumsStep& step) {
    const auto* back = std::get_if<step::NormalizeBackSums>(&step);
    return back != nullptr ? back->norm : Norm();
}

Operation norm_sums(const NormSumsStep& step, const Shape& shape, Team& team) {
    const Chunks chunks(shape);
    return {[&team, chunks, sums = NormSums(step, chunks.count(), shape.channels)]() mutable {
        sums.start();
        team.run(chunks.count(), [&](int chunk, Worker&) { sums.add(chunk, chunks[chunk]); });
        sums.finish();
    }};
}

// Calls use(image, totals) for each image. `first` is the sum of dy and `second` that of x * dy.
template <class Use>
Operation image_sums(const View& x, const View& dy, Team& team, Use use) {
    const Chunks chunks(x.shape);
    return {[=, &team, sums = PartialSums(chunks.count(), x.shape.channels)]() mutable {
        team.run(chunks.count(), [&](int chunk, Worker&) {
            const Region region = chunks[chunk];
            sums.add(chunk, region, {{x, region}, {dy, region}});
        });
        for (int image = 0; image < x.shape.batch; ++image)
            use(image, sums.total(image * chunks.per_image(), (image + 1) * chunks.per_image()));
    }};
}

}  // namespace

PartialSums::PartialSums(int slots, int channels)
    : channels_(channels),
      first_(slots * channels),
      second_(slots * channels),
      pivots_(slots * channels),
      pixels_(slots),
      totals_{std::vector<double>(channels), std::vector<double>(channels)} {}

void PartialSums::add(int slot, const Region& region, Accumulate work) {
    work.first = &first_[slot * channels_ + region.first_channel];
    work.second = &second_[slot * channels_ + region.first_channel];
    accumulate(work, region.pixels, region.channels);
}

void PartialSums::add_powers(int slot, const Region& region, const View& x) {
    const Block block(x, region);
    std::copy_n(block.data, region.channels, &pivots_[slot * channels_ + region.first_channel]);
    if (region.first_channel == 0) pixels_[slot] = region.pixels;
    add(slot, region, {.x = block, .centre = block.data});
}

const PartialSums::Totals& PartialSums::total(int first_slot, int end_slot) {
    std::ranges::fill(totals_.first, 0);
    std::ranges::fill(totals_.second, 0);
    for (int slot = first_slot; slot < end_slot; ++slot) {
        const double pixels = pixels_[slot];
        const int start = slot * channels_;
#pragma omp simd
        for (int c = 0; c < channels_; ++c) {
            const double pivot = pivots_[start + c], first = first_[start + c];
            totals_.first[c] += first + pixels * pivot;
            totals_.second[c] += second_[start + c] + pivot * (2 * first + pixels * pivot);
        }
    }
    return totals_;
}

NormSums::NormSums(const NormSumsStep& step, int slots, int channels)
    : step_(step), gains_(norm_of(step), channels), sums_(slots, channels) {}

View NormSums::other_operand() const {
    const auto* back = std::get_if<step::NormalizeBackSums>(&step_);
    return back != nullptr ? back->x : View();
}

void NormSums::add(int slot, const Region& region) {
    if (const auto* moments = std::get_if<step::Moments>(&step_)) return sums_.add_powers(slot, region, moments->x);
    const auto& step = std::get<step::NormalizeBackSums>(step_);
    sums_.add(slot, region,
              {{step.x, region},
               {step.dy, region},
               gains_.from(region.first_channel),
               step.activation,
               step.norm.mean.at<float>() + region.first_channel});
}

void NormSums::finish() {
    std::visit([&](const auto& step) { write_totals(step, sums_.total()); }, step_);
}

Operation prepare(const step::Moments& step, Team& team) { return norm_sums(step, step.x.shape, team); }

Operation prepare(const step::NormalizeBackSums& step, Team& team) { return norm_sums(step, step.x.shape, team); }

Operation prepare(const step::BiasBack& step, Team& team) {
    return image_sums(step.dy, step.dy, team, [step](int, const PartialSums::Totals& totals) {
        for (int c = 0; c < step.dy.shape.channels; ++c) step.dbias.at<float>()[c] += totals.first[c];
    });
}

Operation prepare(const step::Average& step, Team& team) {
    return image_sums(step.x, step.x, team, [step](int image, const PartialSums::Totals& totals) {
        for (int c = 0; c < step.x.shape.channels; ++c)
            step.y.at<float>(image)[c] = totals.first[c] / step.x.shape.area();
    });
}

Operation prepare(const step::ScaleBackGate& step, Team& team) {
    return image_sums(step.x, step.dy, team, [step](int image, const PartialSums::Totals& totals) {
        std::ranges::copy(totals.second, step.dgate.at<float>(image));
    });
}

}  // namespace dusknet::cpu
