// Prepared samples, kept within a budget and read ahead on threads.
#pragma once
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "plan/pixels/piece.h"

namespace dusknet {

// Samples stay until the budget is spent, and none is ever evicted: every epoch visits each sample once, so keeping a
// fixed part hits more often than keeping the most recent, and memory stays flat. One thread calls fetch().
class SampleCache {
public:
    using Entry = std::shared_ptr<const pixels::PreparedFrame>;
    using Prepare = std::function<pixels::PreparedFrame(int sample)>;

    // With no threads, fetch() prepares what it lacks on the caller's own team.
    SampleCache(Prepare prepare, size_t budget_bytes, int threads);

    // Waits for the samples wanted now, and starts on those wanted soon. A sample's error is thrown when it is wanted.
    std::vector<Entry> fetch(std::span<const int> now, std::span<const int> soon);

    size_t bytes() const { return bytes_; }

private:
    using Task = std::packaged_task<Entry()>;

    void request(std::span<const int> samples, std::vector<Task>& tasks);
    void run(std::vector<Task> tasks);
    void work(const std::stop_token& stop);

    Prepare prepare_;
    size_t budget_bytes_, bytes_ = 0;
    std::map<int, Entry> kept_;
    std::map<int, std::shared_future<Entry>> pending_;

    std::mutex mutex_;  // guards the queue
    std::condition_variable_any queued_;
    std::deque<Task> queue_;
    std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace dusknet
