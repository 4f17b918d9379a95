#include "dataset/read_ahead.h"

#include <algorithm>

#include "core/parallel.h"

namespace dusknet {

ReadAhead::ReadAhead(Supply& supply, int threads) : supply_(supply) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

std::vector<ReadAhead::Entry> ReadAhead::fetch(std::span<const int64_t> now, std::span<const int64_t> soon) {
    std::vector<Task> tasks;
    request(now, tasks);
    if (!threads_.empty()) request(soon, tasks);
    run(std::move(tasks));

    std::vector<Entry> entries;
    for (const int64_t sample : now) {
        const auto pending = pending_.find(sample);
        entries.push_back(pending != pending_.end() ? pending->second.get() : *supply_.find(sample));
    }
    std::erase_if(pending_, [&](const auto& item) { return std::ranges::count(soon, item.first) == 0; });
    return entries;
}

void ReadAhead::request(std::span<const int64_t> samples, std::vector<Task>& tasks) {
    for (const int64_t sample : samples) {
        if (pending_.contains(sample) || supply_.find(sample)) continue;
        tasks.emplace_back([this, sample] { return supply_.make(sample); });
        pending_.emplace(sample, tasks.back().get_future());
    }
}

void ReadAhead::run(std::vector<Task> tasks) {
    if (tasks.empty()) return;
    if (threads_.empty()) return parallel_for(std::ssize(tasks), [&](int64_t i) { tasks[i](); });
    const std::scoped_lock lock(mutex_);
    std::ranges::move(tasks, std::back_inserter(queue_));
    queued_.notify_all();
}

void ReadAhead::work(const std::stop_token& stop) {
    set_thread_count(1);  // for this thread alone, which would otherwise start a team of its own
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested()) {
        Task task = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        task();
        lock.lock();
    }
}

}  // namespace dusknet
