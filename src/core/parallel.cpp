#include "core/parallel.h"

#include <omp.h>

#include <exception>

namespace dusknet {

void set_thread_count(int threads) { omp_set_num_threads(threads); }

int thread_count() { return omp_get_max_threads(); }

void parallel_for(int64_t count, const std::function<void(int64_t)>& work) {
    std::exception_ptr failure;
    int64_t failed_at = count;
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (int64_t i = 0; i < count; ++i) {
        try {
            work(i);
        } catch (...) {
#pragma omp critical
            if (i < failed_at) {
                failed_at = i;
                failure = std::current_exception();
            }
        }
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace dusknet
