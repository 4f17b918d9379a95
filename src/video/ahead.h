// Reads a stream on a thread of its own, so that its next frames are ready when they are wanted.
#pragma once
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "video/stream.h"

namespace dusknet::video {

// The thread waits while `capacity` shots are queued, except that a shot which may be dropped replaces those before it.
// Its end asks for a stop, to wake that thread.
class Ahead {
public:
    Ahead(std::unique_ptr<Stream> stream, size_t capacity);
    Ahead(const Ahead&) = delete;
    Ahead& operator=(const Ahead&) = delete;
    ~Ahead();

    // Waits for one shot, and gives up to `most`. None at the end. The stream's error is thrown after its last shot.
    std::vector<Shot> take(size_t most);
    std::optional<Shot> take_one();

private:
    void fill();

    std::unique_ptr<Stream> stream_;
    size_t capacity_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Shot> queue_;
    std::exception_ptr failure_;
    bool ended_ = false;
    std::jthread thread_;  // last, so that it ends first
};

}  // namespace dusknet::video
