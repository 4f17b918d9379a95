#include "cpu/team.h"

#include <omp.h>

#include <algorithm>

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

void Team::run_tasks(int count, const std::function<void(int, Worker&)>& task) {
    const int threads = static_cast<int>(shares_.size());
    for (int i = 0; i < threads; ++i) {
        shares_[i].next.store(divide_up<int64_t>(int64_t{count} * i, threads), std::memory_order_relaxed);
        shares_[i].end = divide_up<int64_t>(int64_t{count} * (i + 1), threads);
    }
#pragma omp parallel num_threads(threads) if (count > 1)
    {
        const unsigned mode = float_mode();
        set_float_mode(mode | flush_bits);
        const int thread = omp_get_thread_num();
        Worker worker{workspace() + workspace_ + thread * scratch_};
        for (int i = 0; i < threads; ++i) {
            Share& share = shares_[(thread + i) % threads];
            while (share.next.load(std::memory_order_relaxed) < share.end)
                if (const int index = share.next.fetch_add(1, std::memory_order_relaxed); index < share.end)
                    task(index, worker);
        }
        set_float_mode(mode);
    }
}

}  // namespace dusknet::cpu
