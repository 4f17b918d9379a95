// How a run shows itself: its progress, a JSON line for each step, and the chart.
#pragma once
#include <chrono>
#include <fstream>

#include "train/replica.h"

namespace dusknet {

struct StepReport {
    int step;
    float loss, average_loss, rate;
    double seconds, hours_left;
    int64_t images;
    std::optional<float> map;
};

class Journal {
public:
    // Lines that an earlier run wrote after `done_steps` are dropped from the log.
    Journal(const Model& model, const Path& log, Path chart, int done_steps, int last_step);

    StepReport record(int step, const StepResult& result, const History& history, std::optional<float> map);
    void draw(const History& history);

private:
    using Clock = std::chrono::steady_clock;

    const Model& model_;
    Path chart_;
    int first_step_, last_step_;
    std::ofstream log_;
    Clock::time_point start_ = Clock::now(), previous_ = start_;
};

}  // namespace dusknet
