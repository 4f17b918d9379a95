// Results by how far away the objects are, and by how bright the images are.
#pragma once
#include <optional>

#include "eval/scores.h"
#include "plan/frame.h"

namespace dusknet {

// What is kept of a frame once its pixels are gone.
struct Conditions {
    enum class Fate : uint8_t { found, missed, false_box };
    struct Sighting {
        Fate fate;
        std::optional<float> distance;
    };
    std::optional<float> brightness;  // the mean grey level, from 0 to 255, if there is a colour image
    std::vector<Sighting> sightings;  // empty without depth
};

Conditions observe(const Frame& frame, const ImageResult& result, const ScoreRules& rules);

// From `from` up to, and without, `to`. The objects that have no distance make a band with neither.
struct Band {
    std::optional<float> from, to;
    OperatingPoint counts;
    std::optional<double> map;  // by brightness only, over the classes that have labels in the band
};

// Each leaves out the bands that hold nothing.
std::vector<Band> by_distance(std::span<const Conditions> frames);
std::vector<Band> by_brightness(std::span<const Conditions> frames, std::span<const ImageResult> results, int classes,
                                const ScoreRules& rules);

}  // namespace dusknet
