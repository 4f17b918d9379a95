#include "eval/conditions.h"

#include <algorithm>

#include "detect/position.h"
#include "math/pixels/colour.h"

namespace dusknet {
namespace {

// Where each band starts. The last is open.
constexpr float metres[] = {0, 1, 2, 3, 4, 6, 8, 12, 20, 30, 50}, grey_levels[] = {0, 16, 32, 64, 128};

std::vector<Band> bands_from(std::span<const float> starts) {
    std::vector<Band> bands(starts.size());
    for (size_t i = 0; i < starts.size(); ++i) {
        bands[i].from = starts[i];
        if (i > 0) bands[i - 1].to = starts[i];
    }
    return bands;
}

size_t band_of(float value, std::span<const float> starts) {
    return std::ranges::upper_bound(starts.subspan(1), value) - starts.begin() - 1;
}

float brightness_of(const ColourImage& image) {
    constexpr int side = 32;  // samples
    float sum = 0;
    for (int j = 0; j < side; ++j) {
        for (int i = 0; i < side; ++i) {
            const uint8_t* rgb =
                image.at((2 * i + 1) * image.width / (2 * side), (2 * j + 1) * image.height / (2 * side));
            sum += pixels::luma({float(rgb[0]), float(rgb[1]), float(rgb[2])});
        }
    }
    return std::round(sum / (side * side));
}

std::optional<double> map_of_labelled_classes(const Scores& scores) {
    const auto labelled =
        std::ranges::count_if(scores.classes, [](const Performance& it) { return it.at_threshold.labels > 0; });
    if (labelled == 0) return {};
    return scores.map * double(scores.classes.size()) / double(labelled);
}

}  // namespace

Conditions observe(const Frame& frame, const ImageResult& result, const ScoreRules& rules) {
    Conditions seen;
    if (!frame.colour.empty()) seen.brightness = brightness_of(frame.colour);
    if (frame.depth.empty()) return seen;
    const auto sight = [&](const auto& items, Conditions::Fate fate) {
        for (const auto& item : items) seen.sightings.push_back({fate, rough_distance(frame.depth, item.box)});
    };
    const Outcomes outcomes = outcomes_of(result, rules);
    sight(outcomes.found, Conditions::Fate::found);
    sight(outcomes.missed, Conditions::Fate::missed);
    sight(outcomes.false_boxes, Conditions::Fate::false_box);
    return seen;
}

std::vector<Band> by_distance(std::span<const Conditions> frames) {
    std::vector<Band> bands = bands_from(metres);
    bands.emplace_back();
    for (const Conditions& frame : frames) {
        for (const auto& [fate, distance] : frame.sightings) {
            OperatingPoint& counts = (distance ? bands[band_of(*distance, metres)] : bands.back()).counts;
            ++(fate == Conditions::Fate::false_box ? counts.false_positives : counts.labels);
            if (fate == Conditions::Fate::found) ++counts.hits;
        }
    }
    for (Band& band : bands) band.counts.images = static_cast<int>(frames.size());
    std::erase_if(bands, [](const Band& band) { return band.counts.labels + band.counts.false_positives == 0; });
    return bands;
}

std::vector<Band> by_brightness(std::span<const Conditions> frames, std::span<const ImageResult> results, int classes,
                                const ScoreRules& rules) {
    std::vector<Band> bands = bands_from(grey_levels);
    for (size_t band = 0; band < bands.size(); ++band) {
        const Scores scores = score(results, classes, rules, [&](size_t image) {
            return frames[image].brightness && band_of(*frames[image].brightness, grey_levels) == band;
        });
        bands[band].counts = scores.overall.at_threshold;
        bands[band].map = map_of_labelled_classes(scores);
    }
    std::erase_if(bands, [](const Band& band) { return band.counts.images == 0; });
    return bands;
}

}  // namespace dusknet
