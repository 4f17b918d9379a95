// How a run shows itself: Darknet's progress line, a JSON line for each step, and the chart.
#pragma once
#include <chrono>
#include <fstream>

#include "train/replica.h"

namespace dusknet {

// Prints, but does not fail when nobody is listening any more: a closed pipe or terminal must not cost a checkpoint.
void tell(FILE* stream, const std::string& text);

class Journal {
public:
    // Lines that an earlier run wrote after `done_steps` are dropped from the log.
    Journal(const Model& model, const Path& log, Path chart, int done_steps, int last_step);

    void record(int step, const StepResult& result, const History& history, std::optional<float> map);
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
