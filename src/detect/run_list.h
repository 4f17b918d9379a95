// Takes samples through a detector in order, decoding them on all threads and running them in batches.
#pragma once
#include <functional>

#include "dataset/list.h"
#include "detect/detector.h"

namespace dusknet {

struct Answer {
    ListEntry entry;  // its problem also tells of a file that could not be read; the rest is then empty
    Frame frame;
    std::vector<Detection> detections;
    double milliseconds = 0;  // its share of the detector's time
};

class SampleSource {
public:
    virtual ~SampleSource() = default;

    // Up to `most` of the samples that have arrived. It never waits.
    virtual std::vector<ListEntry> take(size_t most) = 0;
    // Waits for more to arrive. False when no more will.
    virtual bool wait() = 0;
};

class FixedSamples : public SampleSource {
public:
    explicit FixedSamples(std::vector<ListEntry> entries) : entries_(std::move(entries)) {}

    std::vector<ListEntry> take(size_t most) override;
    bool wait() override { return false; }

private:
    std::vector<ListEntry> entries_;
    size_t taken_ = 0;
};

struct ListHandlers {
    std::function<Frame(const SampleFiles&)> read;
    std::function<void(std::span<Answer>)> receive;
    std::function<void()> caught_up = [] {};  // every sample that has arrived is answered
};

void run_list(Detector& detector, const DetectSettings& settings, SampleSource& source, const ListHandlers& handlers);

}  // namespace dusknet
