// One switch that ends a run. Whatever waits for a file descriptor wakes when it is thrown.
#pragma once
#include <poll.h>

#include <chrono>
#include <optional>
#include <span>

namespace dusknet::video {

using Clock = std::chrono::steady_clock;

// SIGINT, SIGTERM, SIGHUP and SIGALRM then ask for a stop, and a closed pipe gives an error instead of a signal.
// Another of them, two seconds later, ends the process at once.
void stop_on_signals();
int stopping_signal();  // the first that came, or 0

void request_stop();
bool stop_requested();

// Fills in `revents`. False if none is ready at the deadline, or once a stop is asked for.
bool wait_for(std::span<pollfd> requests, std::optional<Clock::time_point> deadline = {});

}  // namespace dusknet::video
