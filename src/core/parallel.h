#pragma once
#include <cstdint>
#include <functional>

namespace dusknet {

void set_thread_count(int threads);
int thread_count();

// Calls work(0..count-1) on all threads. If several calls throw, the lowest index's exception is rethrown.
void parallel_for(int64_t count, const std::function<void(int64_t)>& work);

}  // namespace dusknet
