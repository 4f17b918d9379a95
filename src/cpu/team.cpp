#include "cpu/team.h"

#include <hwy/cache_control.h>
#include <omp.h>

#include <algorithm>
#include <thread>

namespace dusknet::cpu {
namespace {

constexpr int64_t line_floats = 16;

#if defined(__x86_64__)
constexpr unsigned flush_bits = 0x8040;  // MXCSR's flush-to-zero and denormals-are-zero
unsigned float_mode() { return __builtin_ia32_stmxcsr(); }
void set_float_mode(unsigned mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
constexpr unsigned flush_bits = 1U << 24;  // FPCR.FZ
unsigned float_mode() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
void set_float_mode(unsigned mode) { asm volatile("msr fpcr, %0" : : "r"(uint64_t{mode})); }
#else
constexpr unsigned flush_bits = 0;
unsigned float_mode() { return 0; }
void set_float_mode(unsigned /*mode*/) {}
#endif

template <class Condition>
void wait_until(const Condition& is_met) {
    constexpr int patience = 30000;  // about a millisecond; any longer, and the other thread has lost its core
    for (int spins = 0; !is_met(); spins = std::min(spins + 1, patience))
        spins < patience ? hwy::Pause() : std::this_thread::yield();
}

}  // namespace

void Team::need_scratch(int64_t count) { scratch_ = std::max(scratch_, round_up(count, line_floats)); }

void Team::need_workspace(int64_t count) { workspace_ = std::max(workspace_, round_up(count, line_floats)); }

int64_t Team::keep(int64_t count) {
    const int64_t offset = kept_;
    kept_ += round_up(count, line_floats);
    return offset;
}

void Team::allocate(Heap& heap) {
    memory_ = heap.allocate((kept_ + workspace_ + scratch_ * shares_.size()) * sizeof(float));
}

void Team::gather(const std::function<void()>& work) {
    open_round_ = closed;
    rounds_ = 0;
    // The shares of threads that are absent are taken by the others.
#pragma omp parallel num_threads(std::min(static_cast <int>(shares_.size()), omp_get_max_threads()))
    {
        const unsigned mode = float_mode();
        set_float_mode(mode | flush_bits);
        if (const int thread = omp_get_thread_num(); thread > 0) {
            help(thread);
        } else {
            work();
            open_round_ = dismissed;
        }
        set_float_mode(mode);
    }
}

void Team::run_tasks(int count, const std::function<void(int, Worker&)>& task) {
    const int64_t threads = std::ssize(shares_);
    for (int64_t i = 0; i < threads; ++i) {
        shares_[i].next.store(divide_up(count * i, threads), std::memory_order_relaxed);
        shares_[i].end = divide_up(count * (i + 1), threads);
    }
    task_ = &task;
    if (count <= 1) return take_tasks(0);
    open_round_.store(++rounds_, std::memory_order_release);
    take_tasks(0);
    open_round_ = closed;
    wait_until([&] { return helpers_ == 0; });
}

void Team::help(int thread) {
    for (int last = closed, round = closed;; last = round) {
        wait_until([&] {
            round = open_round_;
            return round != closed && round != last;
        });
        if (round == dismissed) return;
        // Join first and look again: then either the round is seen closed, or its owner sees this thread and waits.
        ++helpers_;
        if (open_round_ == round) take_tasks(thread);
        --helpers_;
    }
}

void Team::take_tasks(int thread) {
    Worker worker{workspace() + workspace_ + thread * scratch_};
    for (size_t i = 0; i < shares_.size(); ++i) {
        Share& share = shares_[(thread + i) % shares_.size()];
        while (share.next.load(std::memory_order_relaxed) < share.end)
            if (const int index = share.next.fetch_add(1, std::memory_order_relaxed); index < share.end)
                (*task_)(index, worker);
    }
}

}  // namespace dusknet::cpu
