#include "video/ahead.h"

namespace dusknet::video {

Ahead::Ahead(std::unique_ptr<Stream> stream, size_t capacity)
    : stream_(std::move(stream)), capacity_(capacity), thread_([this] { fill(); }) {}

Ahead::~Ahead() {
    request_stop();
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
}

void Ahead::fill() {
    std::exception_ptr failure;
    try {
        while (auto shot = stream_->next()) {
            std::unique_lock lock(mutex_);
            if (shot->may_be_dropped) queue_.clear();
            changed_.wait(lock, [&] { return queue_.size() < capacity_ || stop_requested(); });
            if (stop_requested()) break;
            queue_.push_back(std::move(*shot));
            changed_.notify_all();
        }
    } catch (...) {
        failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    ended_ = true;
    changed_.notify_all();
}

std::vector<Shot> Ahead::take(size_t most) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !queue_.empty() || ended_; });
    std::vector<Shot> shots;
    if (stop_requested()) return shots;
    for (; !queue_.empty() && shots.size() < most; queue_.pop_front()) shots.push_back(std::move(queue_.front()));
    if (shots.empty() && failure_) std::rethrow_exception(failure_);
    changed_.notify_all();
    return shots;
}

std::optional<Shot> Ahead::take_one() {
    std::vector<Shot> shots = take(1);
    if (shots.empty()) return {};
    return std::move(shots[0]);
}

}  // namespace dusknet::video
