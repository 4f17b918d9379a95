#include "api/cores.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "core/parallel.h"

namespace dusknet::api {
namespace {

std::atomic<int> calls_in_progress = 0;

// OpenMP's threads do not survive a fork, and a team in the child would wait for them for ever.
bool is_forked() {
    static const pid_t first_user = ::getpid();
    return ::getpid() != first_user;
}

}  // namespace

CoreShare::CoreShare(Threads threads) : callers_own_(thread_count()) {
    // Relaxed, so that this orders nothing, and ThreadSanitizer still sees races between calls.
    const int calls = calls_in_progress.fetch_add(1, std::memory_order_relaxed) + 1;
    set_thread_count(is_forked() ? 1 : std::max(1, threads.count / (threads.is_shared ? calls : 1)));
}

CoreShare::~CoreShare() {
    calls_in_progress.fetch_sub(1, std::memory_order_relaxed);
    set_thread_count(callers_own_);
}

}  // namespace dusknet::api
