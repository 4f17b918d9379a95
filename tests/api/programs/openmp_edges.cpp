// ThreadSanitizer cannot see inside libgomp, so this tells it what a parallel region orders: the work before it, then
// each thread's part, then the work after it. It is itself compiled without the sanitiser.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier): the sanitiser and the linker choose these names
void __tsan_acquire(void* address);
void __tsan_release(void* address);
void __real_GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags);

void __wrap_GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned flags) {
    struct Region {
        void (*work)(void*);
        void* data;
        char started, ended;
    } region{work, data, 0, 0};
    const auto part = [](void* address) {
        Region& shared = *static_cast<Region*>(address);
        __tsan_acquire(&shared.started);
        shared.work(shared.data);
        __tsan_release(&shared.ended);
    };
    __tsan_release(&region.started);
    __real_GOMP_parallel(part, &region, threads, flags);
    __tsan_acquire(&region.ended);
}
// NOLINTEND(bugprone-reserved-identifier)
}
