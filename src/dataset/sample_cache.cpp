#include "dataset/sample_cache.h"

#include <algorithm>

#include "core/parallel.h"

namespace dusknet {

SampleCache::SampleCache(Prepare prepare, size_t budget_bytes, int threads)
    : prepare_(std::move(prepare)), budget_bytes_(budget_bytes) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

std::vector<SampleCache::Entry> SampleCache::fetch(std::span<const int> now, std::span<const int> soon) {
    std::vector<Task> tasks;
    request(now, tasks);
    if (!threads_.empty()) request(soon, tasks);
    run(std::move(tasks));

    std::vector<Entry> entries;
    for (const int sample : now) {
        const auto kept = kept_.find(sample);
        const Entry& entry = entries.emplace_back(kept != kept_.end() ? kept->second : pending_.at(sample).get());
        if (kept == kept_.end() && bytes_ + entry->bytes() <= budget_bytes_) {
            kept_.emplace(sample, entry);
            bytes_ += entry->bytes();
        }
    }
    std::erase_if(pending_, [&](const auto& item) { return std::ranges::count(soon, item.first) == 0; });
    return entries;
}

void SampleCache::request(std::span<const int> samples, std::vector<Task>& tasks) {
    for (const int sample : samples) {
        if (kept_.contains(sample) || pending_.contains(sample)) continue;
        tasks.emplace_back([this, sample] { return std::make_shared<const pixels::PreparedFrame>(prepare_(sample)); });
        pending_.emplace(sample, tasks.back().get_future());
    }
}

void SampleCache::run(std::vector<Task> tasks) {
    if (tasks.empty()) return;
    if (threads_.empty()) return parallel_for(std::ssize(tasks), [&](int64_t i) { tasks[i](); });
    const std::scoped_lock lock(mutex_);
    std::ranges::move(tasks, std::back_inserter(queue_));
    queued_.notify_all();
}

void SampleCache::work(const std::stop_token& stop) {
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
