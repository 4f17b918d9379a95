// Makes the samples that are not at hand, on threads and before they are wanted.
#pragma once
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <thread>

#include "dataset/supply.h"

namespace dusknet {

// One thread calls fetch().
class ReadAhead {
public:
    using Entry = Supply::Item;

    // With no threads, fetch() reads on the caller's own team. The supply must outlive it.
    ReadAhead(Supply& supply, int threads);

    // Waits for the samples wanted now, and starts on those wanted soon. A sample's error is thrown when it is wanted.
    std::vector<Entry> fetch(std::span<const int64_t> now, std::span<const int64_t> soon);

private:
    using Task = std::packaged_task<Entry()>;

    void request(std::span<const int64_t> samples, std::vector<Task>& tasks);
    void run(std::vector<Task> tasks);
    void work(const std::stop_token& stop);

    Supply& supply_;
    std::map<int64_t, std::shared_future<Entry>> pending_;

    std::mutex mutex_;  // guards the queue
    std::condition_variable_any queued_;
    std::deque<Task> queue_;
    std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace dusknet
