// Reads the samples that the cache lacks, on threads and before they are wanted.
#pragma once
#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "dataset/sample_cache.h"

namespace dusknet {

// One thread calls fetch().
class ReadAhead {
public:
    using Entry = SampleCache::Entry;

    // With no threads, fetch() reads on the caller's own team. The data and the cache must outlive it.
    ReadAhead(const DataSet& data, SampleCache& cache, int threads);

    // Waits for the samples wanted now, and starts on those wanted soon. A sample's error is thrown when it is wanted.
    std::vector<Entry> fetch(std::span<const int> now, std::span<const int> soon);

private:
    using Task = std::packaged_task<Entry()>;

    void request(std::span<const int> samples, std::vector<Task>& tasks);
    void run(std::vector<Task> tasks);
    void work(const std::stop_token& stop);

    const DataSet& data_;
    SampleCache& cache_;
    std::map<int, std::shared_future<Entry>> pending_;

    std::mutex mutex_;  // guards the queue
    std::condition_variable_any queued_;
    std::deque<Task> queue_;
    std::vector<std::jthread> threads_;  // last, so that they end first
};

}  // namespace dusknet
