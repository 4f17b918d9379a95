// Follows objects from frame to frame by their motion, size and distance. docs/video.md describes the method.
#pragma once
#include <deque>
#include <span>

#include "detect/report.h"

namespace dusknet::video {

// A Kalman filter for one quantity that changes at a nearly constant rate.
struct Motion {
    float value = 0, rate = 0;
    float value_variance = 0, covariance = 0, rate_variance = 0;

    // `agility` is the variance that the rate gains in a second.
    void predict(float seconds, float agility);
    void correct(float measured, float variance);
};

struct Track {
    struct Fix {
        double time;
        Vector3 position;
    };

    int64_t id;
    int class_id;
    Motion x, y;  // of the box's centre
    float width, height;
    Box last_box;
    std::optional<Motion> distance;
    int far_off = 0;  // distances in a row that did not fit
    std::deque<Fix> fixes;
    double last_seen;
    int sightings = 1, misses = 0;  // all, and those since the last sighting
};

class Tracker {
public:
    // An object keeps its id if it is hidden for no longer than this.
    explicit Tracker(double memory_seconds = 2) : memory_seconds_(memory_seconds) {}

    // Sets each object's track_id and, once it has had positions for a while, its velocity. Times must rise.
    void follow(std::span<Object> objects, double time, Frame::Size size);

private:
    double memory_seconds_, time_ = 0;
    std::vector<Track> tracks_;
    int64_t last_id_ = 0;
};

}  // namespace dusknet::video
