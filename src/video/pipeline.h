// Takes a source's frames through one or more detectors, and hands on the answers in order.
#pragma once
#include <functional>

#include "detect/detector.h"
#include "detect/report.h"
#include "video/stream.h"

namespace dusknet::video {

struct Sighting {
    Shot shot;  // without its rasters. If it has a problem, the rest is empty
    Frame frame;
    std::vector<Object> objects;
};

// A thread that takes a batch of frames all the way. While one lane reads, draws or writes, another can detect.
struct Lane {
    Detector* detector;  // lanes that share one take turns with it
    int threads;
};

struct Pipeline {
    const FrameReader& reader;
    std::span<const std::string> names;
    DetectSettings settings;
    std::vector<Lane> lanes;
    std::function<void(Sighting&)> receive;  // on one thread at a time

    // Until the stream ends or a stop is asked for. An error is thrown once the frames before it are received.
    void run(std::unique_ptr<Stream> stream) const;
};

}  // namespace dusknet::video
