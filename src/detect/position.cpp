// A box holds the object, the scene behind it and sometimes things in front. Those others carry on outside the box
// and the object does not, so the object is the surface that is common inside the box and rare around it.
#include "detect/position.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace dusknet {
namespace {

struct Effort {
    int samples_a_side, surfaces_tried;
};
constexpr Effort full_effort{48, 100};

constexpr int fewest_readings = 8;
constexpr float least_cover = 0.1F;  // of the box, for a surface to count

// Depths within this of each other belong to one surface: a body's thickness, plus a sensor's error.
float reach(float depth) { return 0.1F + 0.03F * depth; }

// Weighted readings of a region, in order of depth.
class Readings {
public:
    // `weight` takes a place in fractions of the image.
    template <class Weight>
    Readings(const PixelView& depth, Box region, int samples_a_side, Weight weight) {
        const auto pixel = [](float fraction, int size) {
            return static_cast<int>(std::lround(std::clamp(fraction, 0.F, 1.F) * size));
        };
        const int left = pixel(region.left(), depth.width), columns = pixel(region.right(), depth.width) - left;
        const int top = pixel(region.top(), depth.height), rows = pixel(region.bottom(), depth.height) - top;
        const int across = std::min(columns, samples_a_side), down = std::min(rows, samples_a_side);
        for (int j = 0; j < down; ++j) {
            for (int i = 0; i < across; ++i) {
                const int x = left + (2 * i + 1) * columns / (2 * across), y = top + (2 * j + 1) * rows / (2 * down);
                const float own = weight((x + 0.5F) / depth.width, (y + 0.5F) / depth.height);
                area_ += own;
                const float metres = own > 0 ? metres_at(depth, x, y) : no_reading;
                if (metres != no_reading) readings_.push_back({metres, own});
            }
        }
        std::ranges::sort(readings_, {}, &Reading::depth);
        for (const Reading& reading : readings_) sums_.push_back(sums_.back() + reading.weight);
    }

    int count() const { return static_cast<int>(readings_.size()); }
    float depth(int i) const { return readings_[i].depth; }

    // The share of the region that the surface at this depth covers, and its share of the region's readings.
    float cover(float depth) const { return readings_.empty() ? 0 : weight_near(depth) / area_; }
    float share(float depth) const { return readings_.empty() ? 0 : weight_near(depth) / sums_.back(); }

    float median_near(float depth) const {
        const auto [first, end] = near(depth);
        const auto middle =
            std::upper_bound(sums_.begin() + first, sums_.begin() + end, (sums_[first] + sums_[end]) / 2);
        return readings_[middle - sums_.begin() - 1].depth;
    }

    float density() const { return readings_.empty() ? 0 : sums_.back() / area_; }

private:
    struct Reading {
        float depth, weight;
    };

    std::pair<ptrdiff_t, ptrdiff_t> near(float depth) const {
        return {std::ranges::lower_bound(readings_, depth - reach(depth), {}, &Reading::depth) - readings_.begin(),
                std::ranges::upper_bound(readings_, depth + reach(depth), {}, &Reading::depth) - readings_.begin()};
    }
    float weight_near(float depth) const {
        const auto [first, end] = near(depth);
        return sums_[end] - sums_[first];
    }

    std::vector<Reading> readings_;
    std::vector<float> sums_{0};  // of the weights before each reading
    float area_ = 0;              // the weight of all samples, holes included
};

// The nearest surface that stands out nearly as well as the best one does.
std::optional<float> choose_surface(const Readings& inside, const Readings& around, int surfaces_tried) {
    const auto score = [&](float depth) {
        if (inside.cover(depth) < least_cover) return 0.F;
        return std::max(inside.share(depth) - around.share(depth), 0.1F * inside.share(depth));
    };
    std::vector<float> depths, scores;
    for (int i = 0; i < inside.count(); i += 1 + inside.count() / surfaces_tried) {
        depths.push_back(inside.depth(i));
        scores.push_back(score(inside.depth(i)));
    }
    const float best = std::ranges::max(scores);
    if (best == 0) return {};
    return depths[std::ranges::find_if(scores, [&](float value) { return value >= 0.6F * best; }) - scores.begin()];
}

std::optional<float> find_distance(const PixelView& depth, Box box, Effort effort) {
    if (depth.empty() || !std::isfinite(box.x + box.y + box.width + box.height)) return {};
    box = Box::from_edges(std::max(box.left(), 0.F), std::max(box.top(), 0.F), std::min(box.right(), 1.F),
                          std::min(box.bottom(), 1.F));
    const Readings inside(depth, box, effort.samples_a_side, [&](float x, float y) {
        const float across = 2 * (x - box.x) / box.width, down = 2 * (y - box.y) / box.height;
        return std::max(1.05F - across * across, 0.F) * std::max(1.05F - down * down, 0.F);
    });
    if (inside.count() < fewest_readings) return {};
    // Not below the box, where the floor is as far away as the feet.
    const Box wider = Box::from_edges(box.left() - box.width / 3, box.top() - box.height / 8,
                                      box.right() + box.width / 3, box.bottom());
    const Readings around(depth, wider, effort.samples_a_side, [&](float x, float y) {
        return x < box.left() || x > box.right() || y < box.top() ? 1.F : 0.F;
    });

    auto distance = choose_surface(inside, around, effort.surfaces_tried);
    if (!distance) return {};
    for (int round = 0; round < 3; ++round) distance = inside.median_near(*distance);
    // The object gave no readings, as black cloth may not, and what is left is the wall that shows around it.
    const bool is_background = around.share(*distance) > 0.5F * inside.share(*distance);
    if (is_background && inside.density() < 0.6F * around.density()) return {};
    return distance;
}

}  // namespace

std::optional<float> object_distance(const DepthMap& depth, Box box) {
    return find_distance(view_of(depth), box, full_effort);
}
std::optional<float> rough_distance(const DepthMap& depth, Box box) {
    return find_distance(view_of(depth), box, {8, 8});
}

std::optional<Placement> place_object(const FrameView& frame, Box box) {
    const auto distance = find_distance(frame.depth, box, full_effort);
    if (!distance) return {};
    if (!frame.rig.camera) return Placement{*distance};
    const auto [width, height] = frame.size();
    const Vector3 ray =
        ray_through(*frame.rig.camera, frame.rig.distortion, {box.x * width - 0.5F, box.y * height - 0.5F});
    return Placement{*distance, Vector3{ray.x * *distance, ray.y * *distance, *distance}};
}

}  // namespace dusknet
