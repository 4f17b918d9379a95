#include "detect/run_list.h"

#include <algorithm>
#include <chrono>
#include <future>

#include "core/error.h"
#include "core/parallel.h"

namespace dusknet {
namespace {

std::vector<Answer> read_frames(std::vector<ListEntry> entries, const ListHandlers& handlers, int threads) {
    set_thread_count(threads);  // the setting belongs to the calling thread
    std::vector<Answer> answers(entries.size());
    parallel_for(std::ssize(entries), [&](int64_t i) {
        Answer& answer = answers[i] = {std::move(entries[i])};
        try {
            if (answer.entry.problem.empty()) answer.frame = handlers.read(answer.entry.files);
        } catch (const Error& error) {
            answer.entry.problem = error.what();
        }
    });
    return answers;
}

void detect(Detector& detector, const DetectSettings& settings, std::span<Answer> answers) {
    std::vector<const Frame*> frames;
    for (const Answer& answer : answers)
        if (answer.entry.problem.empty()) frames.push_back(&answer.frame);
    const auto start = std::chrono::steady_clock::now();
    auto found = detector.detect(frames, settings);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    auto next = found.begin();
    for (Answer& answer : answers) {
        if (!answer.entry.problem.empty()) continue;
        answer.detections = std::move(*next++);
        answer.milliseconds = time.count() / frames.size();
    }
}

}  // namespace

std::vector<ListEntry> FixedSamples::take(size_t most) {
    const auto first = std::make_move_iterator(entries_.begin()) + static_cast<ptrdiff_t>(taken_);
    const size_t count = std::min(most, entries_.size() - taken_);
    taken_ += count;
    return {first, first + static_cast<ptrdiff_t>(count)};
}

void run_list(Detector& detector, const DetectSettings& settings, SampleSource& source, const ListHandlers& handlers) {
    const int threads = thread_count();
    const size_t chunk = round_up(std::clamp(4 * threads, 8, 64), detector.batch());
    // A GPU leaves the cores free to read ahead. On the CPU, that would only get in the network's way.
    const auto policy = detector.backend().traits().on_host ? std::launch::deferred : std::launch::async;
    const auto start_reading = [&] {
        return std::async(policy, read_frames, source.take(chunk), std::cref(handlers), threads);
    };
    do {
        for (std::vector<Answer> answers = start_reading().get(); !answers.empty();) {
            auto next = start_reading();
            detect(detector, settings, answers);
            handlers.receive(answers);
            answers.clear();
            answers = next.get();
        }
        handlers.caught_up();
    } while (source.wait());
}

}  // namespace dusknet
