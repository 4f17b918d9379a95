// The threads of one program, and the memory that its steps borrow while they run.
#pragma once
#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "cpu/heap.h"

namespace dusknet::cpu {

struct Worker {
    float* scratch = nullptr;
    int holds = -1;  // lets a task tell the thread's next one what is in the scratch
};

class Team {
public:
    explicit Team(int threads) : shares_(threads) {}

    // Steps state their needs, in floats, before allocate(). All of them then use the same memory in turn.
    void need_scratch(int64_t count);
    void need_workspace(int64_t count);
    // Floats that a step keeps. The result is an offset for kept().
    int64_t keep(int64_t count);
    void allocate(Heap& heap);

    float* workspace() const { return memory(kept_); }
    float* kept(int64_t offset) const { return memory(offset); }

    // Calls `work` on this thread while the others stand by to help it. Denormals are flushed to zero on all of them.
    void gather(const std::function<void()>& work);

    // Within gather(), calls task(0..count-1, worker). Results may depend on how a step cuts its work into tasks, so
    // that cut never depends on the number of threads.
    template <class Task>
    void run(int count, const Task& task) {
        run_tasks(count, std::cref(task));
    }

private:
    // Each thread starts on its own run of tasks, whose input it probably made itself, and then helps the others.
    struct alignas(128) Share {
        std::atomic<int> next;
        int end;
    };

    float* memory(int64_t offset) const { return reinterpret_cast<float*>(memory_.get()) + offset; }
    void run_tasks(int count, const std::function<void(int, Worker&)>& task);
    void take_tasks(int thread);
    void help(int thread);

    // A round waits only for the threads that joined it. A barrier would wait for all, hundreds of times in a run, and
    // so stall whenever another program has one of the cores.
    static constexpr int closed = 0, dismissed = -1;
    alignas(128) std::atomic<int> open_round_ = closed;
    std::atomic<int> helpers_ = 0;
    const std::function<void(int, Worker&)>* task_ = nullptr;

    alignas(128) int rounds_ = 0;
    alignas(128) std::vector<Share> shares_;
    int64_t kept_ = 0, workspace_ = 0, scratch_ = 0;
    Memory memory_;
};

}  // namespace dusknet::cpu
