#pragma once
#include "cuda/runtime/launch.cuh"
#include "cuda/runtime/queue.h"

namespace dusknet::cuda {

// Returns when the previous kernel of the stream has ended and its writes can be seen.
DUSK_DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Once a thread of every block has said so, the next kernel may be loaded and run as far as its own wait.
DUSK_DEVICE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// In this order, so that at most one kernel of a lane holds multiprocessors while it waits.
DUSK_DEVICE void follow_previous_kernel() {
    wait_for_previous_kernel();
    let_next_kernel_start();
}

// The kernel must call wait_for_previous_kernel() before it touches memory, unless Launch::overlap is turned off.
template <class Kernel, class... Arguments>
void launch(Kernel kernel, Queue& queue, Launch how, const Arguments&... arguments) {
    if (queue.is_rehearsal()) return;
    how.stream = queue.stream;
    how.overlap = how.overlap && queue.overlaps && queue.follows_kernel;
    launch(kernel, how, arguments...);
    queue.follows_kernel = true;
}

// For the kernels of cuda/steps and cuda/hopper, which are the ones compiled with that wait.
inline Launch overlapping(dim3 grid, dim3 block, int shared_bytes = 0) {
    return {.grid = grid, .block = block, .shared_bytes = shared_bytes, .overlap = true};
}

template <class Work>
__global__ void __launch_bounds__(256) each_index(int64_t count, const __grid_constant__ Work work) {
    follow_previous_kernel();
    if (thread_index() < count) work(thread_index());
}

template <class Work>
void for_each_index(Queue& queue, int64_t count, const Work& work) {
    launch(each_index<Work>, queue, overlapping(divide_up<int64_t>(count, 256), 256), count, work);
}

}  // namespace dusknet::cuda
