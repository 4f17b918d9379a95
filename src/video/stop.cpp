#include "video/stop.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <vector>

namespace dusknet::video {
namespace {

std::atomic<bool> stopped = false;
std::atomic<int> first_signal = 0;
std::atomic<std::time_t> last_signal_time = 0;

// Nobody reads it, so once written it stays readable for every waiter.
int stop_event() {
    static const int descriptor = ::eventfd(0, EFD_CLOEXEC);
    return descriptor;
}

void on_signal(int signal) {
    // `timeout` sends its signal twice at once, so only a later one means that the user will wait no longer.
    const std::time_t now = std::time(nullptr), before = last_signal_time.exchange(now);
    if (before != 0 && now > before + 1 && signal != SIGALRM) std::_Exit(128 + signal);
    int none = 0;
    first_signal.compare_exchange_strong(none, signal);
    request_stop();
}

}  // namespace

void stop_on_signals() {
    stop_event();
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGALRM}) {
        struct sigaction before = {};
        ::sigaction(signal, &action, &before);
        if (signal == SIGHUP && before.sa_handler == SIG_IGN) ::sigaction(signal, &before, nullptr);  // nohup
    }
    std::signal(SIGPIPE, SIG_IGN);
}

int stopping_signal() { return first_signal; }

void request_stop() {
    stopped = true;
    ::eventfd_write(stop_event(), 1);
}

bool stop_requested() { return stopped; }

bool wait_for(std::span<pollfd> requests, std::optional<Clock::time_point> deadline) {
    std::vector<pollfd> all(requests.begin(), requests.end());
    all.push_back({.fd = stop_event(), .events = POLLIN});
    const auto milliseconds_left = [&] {
        return std::max<int>(std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now()).count(), 0);
    };
    while (::poll(all.data(), all.size(), deadline ? milliseconds_left() : -1) < 0 && errno == EINTR) continue;
    std::copy_n(all.begin(), requests.size(), requests.begin());
    return std::ranges::any_of(requests, [](const pollfd& request) { return request.revents != 0; });
}

}  // namespace dusknet::video
