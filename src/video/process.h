// File descriptors, pipes, and ffmpeg as a child process.
#pragma once
#include <sys/types.h>

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dusknet::video {

class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor();

    int number() const { return number_; }  // -1 if it is closed

private:
    int number_;
};

// What a pipe is asked to hold, so that a frame crosses it in few turns.
constexpr int pipe_bytes = 1 << 20;

// A pair of sockets, which move large frames in little over half the time that a pipe takes.
struct Pipe {
    Descriptor reader, writer;
    Pipe();
};

// How many bytes were written. If that is not all, errno says why.
size_t write_all(const Descriptor& file, std::span<const std::byte> bytes);

// Started without a shell, and killed if it is still running when the object ends.
class Ffmpeg {
public:
    struct Streams {
        int input = 0, output = 1, log = 2;
        bool ignores_terminal = false;  // Ctrl-C does not reach it
    };
    Ffmpeg(std::vector<std::string> arguments, Streams streams);
    Ffmpeg(const Ffmpeg&) = delete;
    Ffmpeg& operator=(const Ffmpeg&) = delete;
    ~Ffmpeg();

    // Waits for it to end, and says whether it succeeded.
    bool wait();

private:
    pid_t process_ = 0;
};

}  // namespace dusknet::video
