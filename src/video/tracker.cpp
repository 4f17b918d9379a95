// Boxes are measured in heights of the image. Their noise and agility scale with the square root of their area, which
// for a standing person is about a metre, so one set of constants serves near and far.
#include "video/tracker.h"

#include <algorithm>
#include <cmath>

#include "math/pose.h"
#include "video/assignment.h"

namespace dusknet::video {
namespace {

// Standard deviations, in box sizes (or metres) and seconds.
constexpr float centre_noise = 0.05F, width_noise = 0.2F, height_noise = 0.08F, first_speed = 3, agility = 0.5F;
constexpr float worst_cost = 24, worst_distance_cost = 9, sure_overlap = 0.3F;
constexpr int sightings_to_trust = 3;
constexpr double speed_window = 1, shortest_speed_window = 0.25;

float squared(float value) { return value * value; }
float size_of(const Track& track) { return std::sqrt(track.width * track.height); }
float distance_variance(float metres) { return squared(0.1F + 0.02F * metres); }

Motion start_at(float value, float variance, float unit) {
    return {.value = value, .value_variance = variance, .rate_variance = squared(first_speed * unit)};
}

Box box_of(const Object& object, float aspect) {
    constexpr float least = 1e-4F;
    const Box& box = object.detection.box;
    return {box.x * aspect, box.y, std::max(box.width * aspect, least), std::max(box.height, least)};
}

// A box that is part hidden, or that holds two people, has its centre off by half the change in its side.
float centre_variance(const Track& track, float side, float usual_side) {
    return squared(centre_noise * size_of(track)) + squared((side - usual_side) / 2);
}

// Twice the negative log likelihood, counted from that of a perfect fit. So a vague track gains no unfair reach.
float misfit(const Motion& motion, float measured, float variance, float least_variance) {
    const float total = motion.value_variance + variance;
    return squared(measured - motion.value) / total + std::log(total / least_variance);
}

// Student's t with 2 degrees of freedom, whose long tails allow for a box that loses its legs behind a desk.
float size_misfit(float ratio, float noise) { return 3 * std::log1p(squared(std::log(ratio) / noise) / 2); }

float distance_misfit(const Motion& distance, float metres) {
    return squared(metres - distance.value) / (distance.value_variance + distance_variance(metres));
}

// These choose among the pairs that motion allows, and rule out none.
float preference(const Track& track, const Object& object) {
    // Who was seen a moment ago is far likelier to be seen now than one who was hidden, or may never have been there.
    const float presence = (track.sightings >= sightings_to_trust ? 2 : 0) + std::max(4 - track.misses, 0);
    if (!track.distance || !object.placement) return presence + worst_distance_cost / 2;
    // Bounded, since a part-hidden object may be given the distance of what hides it.
    return presence + std::max(worst_distance_cost - distance_misfit(*track.distance, object.placement->distance), 0.F);
}

// What it is worth to call the object this track's; nothing or less if it cannot be.
float gain_of(const Track& track, const Object& object, const Box& box) {
    if (track.class_id != object.detection.class_id) return 0;
    const float least = squared(centre_noise * size_of(track));
    const float cost = misfit(track.x, box.x, centre_variance(track, box.width, track.width), least) +
                       misfit(track.y, box.y, centre_variance(track, box.height, track.height), least) +
                       size_misfit(box.width / track.width, width_noise) +
                       size_misfit(box.height / track.height, height_noise);
    // A sudden turn or a jolt of the camera fits no prediction, but the box is still where it was.
    const float overlap = std::max(iou(box, {track.x.value, track.y.value, track.width, track.height}),
                                   track.misses <= 1 ? iou(box, track.last_box) : 0);
    const float gain = std::max(worst_cost - cost, overlap > sure_overlap ? overlap : 0);
    return gain > 0 ? gain + preference(track, object) : 0;
}

void correct_distance(Track& track, float metres) {
    constexpr int patience = 5;
    if (track.distance && distance_misfit(*track.distance, metres) <= worst_distance_cost) {
        track.distance->correct(metres, distance_variance(metres));
        track.far_off = 0;
    } else if (!track.distance || ++track.far_off == patience) {
        track.distance = start_at(metres, distance_variance(metres), 1);
        track.far_off = 0;
        track.fixes.clear();
    }
}

// The median slope between each fix and the one half the window later, which a few wrong fixes do not move.
std::optional<Vector3> velocity_of(const std::deque<Track::Fix>& fixes) {
    if (fixes.size() < 3 || fixes.back().time - fixes.front().time < shortest_speed_window) return {};
    Vector3 velocity;
    const size_t lag = fixes.size() / 2;
    std::vector<float> slopes(fixes.size() - lag);
    for (float Vector3::*axis : {&Vector3::x, &Vector3::y, &Vector3::z}) {
        for (size_t i = 0; i < slopes.size(); ++i) {
            const Track::Fix &early = fixes[i], &late = fixes[i + lag];
            slopes[i] = (late.position.*axis - early.position.*axis) / static_cast<float>(late.time - early.time);
        }
        std::ranges::sort(slopes);
        velocity.*axis = (slopes[slopes.size() / 2] + slopes[(slopes.size() - 1) / 2]) / 2;
    }
    return velocity;
}

void add_placement(Track& track, Object& object, double time) {
    if (!object.placement) return;
    correct_distance(track, object.placement->distance);
    if (!object.placement->position) return;
    if (track.far_off == 0) track.fixes.push_back({time, *object.placement->position});
    while (track.fixes.size() > 3 && track.fixes.front().time < time - speed_window) track.fixes.pop_front();
    object.velocity = velocity_of(track.fixes);
}

void correct(Track& track, const Box& box, double time) {
    track.x.correct(box.x, centre_variance(track, box.width, track.width));
    track.y.correct(box.y, centre_variance(track, box.height, track.height));
    constexpr double size_memory = 0.3;
    const float share = std::max<float>(1 - std::exp((track.last_seen - time) / size_memory), 1.F / ++track.sightings);
    track.width += share * (box.width - track.width);
    track.height += share * (box.height - track.height);
    track.last_box = box;
    track.last_seen = time;
    track.misses = 0;
}

Track start_track(int64_t id, int class_id, const Box& box, double time) {
    const float size = std::sqrt(box.width * box.height), variance = squared(centre_noise * size);
    return {.id = id,
            .class_id = class_id,
            .x = start_at(box.x, variance, size),
            .y = start_at(box.y, variance, size),
            .width = box.width,
            .height = box.height,
            .last_box = box,
            .last_seen = time};
}

}  // namespace

void Motion::predict(float seconds, float agility) {
    value += seconds * rate;
    value_variance += seconds * (2 * covariance + seconds * (rate_variance + seconds * agility / 3));
    covariance += seconds * (rate_variance + seconds * agility / 2);
    rate_variance += seconds * agility;
}

void Motion::correct(float measured, float variance) {
    const float total = value_variance + variance, surprise = measured - value;
    value += surprise * value_variance / total;
    rate += surprise * covariance / total;
    rate_variance -= covariance * covariance / total;
    covariance *= variance / total;
    value_variance *= variance / total;
}

void Tracker::follow(std::span<Object> objects, double time, Frame::Size size) {
    const float aspect = static_cast<float>(size.width) / static_cast<float>(size.height);
    const auto seconds = static_cast<float>(time - time_);
    time_ = time;
    std::erase_if(tracks_, [&](const Track& track) {
        const bool has_left = track.x.value < 0 || track.x.value > aspect || track.y.value < 0 || track.y.value > 1;
        const bool is_doubtful = has_left || track.sightings < sightings_to_trust;
        return track.misses > 0 && (time - track.last_seen > memory_seconds_ || (is_doubtful && track.misses > 3));
    });

    std::vector<std::vector<float>> gains(objects.size());
    for (Track& track : tracks_) {
        ++track.misses;
        for (Motion* motion : {&track.x, &track.y}) motion->predict(seconds, squared(agility * size_of(track)));
        if (track.distance) track.distance->predict(seconds, squared(agility));
        for (size_t i = 0; i < objects.size(); ++i)
            gains[i].push_back(gain_of(track, objects[i], box_of(objects[i], aspect)));
    }
    const std::vector<int> track_of = best_assignment(gains);
    for (size_t i = 0; i < objects.size(); ++i) {
        const Box box = box_of(objects[i], aspect);
        if (track_of[i] >= 0)
            correct(tracks_[track_of[i]], box, time);
        else
            tracks_.push_back(start_track(++last_id_, objects[i].detection.class_id, box, time));
        Track& track = track_of[i] >= 0 ? tracks_[track_of[i]] : tracks_.back();
        objects[i].track_id = track.id;
        add_placement(track, objects[i], time);
    }
}

}  // namespace dusknet::video
