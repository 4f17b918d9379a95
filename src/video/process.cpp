#include "video/process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/error.h"

namespace dusknet::video {

Descriptor::~Descriptor() {
    if (number_ >= 0) ::close(number_);
}

Pipe::Pipe() {
    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        fail("cannot make a pipe for ffmpeg: {}", std::strerror(errno));
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
    ::setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &pipe_bytes, sizeof pipe_bytes);
}

size_t write_all(const Descriptor& file, std::span<const std::byte> bytes) {
    size_t done = 0;
    while (done < bytes.size()) {
        const ssize_t count = ::write(file.number(), bytes.data() + done, bytes.size() - done);
        if (count < 0) break;
        done += count;
    }
    return done;
}

Ffmpeg::Ffmpeg(std::vector<std::string> arguments, Streams streams) {
    arguments.insert(arguments.begin(), {"ffmpeg", "-hide_banner", "-nostdin", "-nostats"});
    std::vector<char*> words(arguments.size() + 1);
    for (size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams.log, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, streams.ignores_terminal ? POSIX_SPAWN_SETPGROUP : 0);
    const int error = posix_spawnp(&process_, words[0], &actions, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        fail("cannot run ffmpeg, which reads and writes videos: {}. Install it (apt install ffmpeg)",
             std::strerror(error));
}

Ffmpeg::~Ffmpeg() {
    if (process_ == 0) return;
    ::kill(process_, SIGKILL);
    wait();
}

bool Ffmpeg::wait() {
    int status = 0;
    ::waitpid(std::exchange(process_, 0), &status, 0);
    return status == 0;
}

}  // namespace dusknet::video
