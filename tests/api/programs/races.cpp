// Uses the library from several threads at once, for ThreadSanitizer to watch.
// Usage: races CFG WEIGHTS DATA COLOUR DEPTH
#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>

#include "api/dusknet.hpp"

using namespace dusknet;

int main(int /*argc*/, char** argv) try {
    const std::string cfg = argv[1], weights = argv[2], data = argv[3];
    const auto colour = read_image(argv[4]), depth = read_image(argv[5]);
    const auto settings = [](int threads) {
        return Settings{"nogpu", "depth_scale=1000", "thresh=0.01", "threads=" + std::to_string(threads)};
    };
    int remarks = 0;
    dusknet_set_log([](int, const char*, void* count) { ++*static_cast<int*>(count); }, &remarks);

    // The first use of everything happens on the threads, so that what is set up lazily is watched too.
    constexpr int thread_count = 3;
    std::vector<Object> found[thread_count];
    const auto on_each_thread = [](const std::function<void(int)>& work) {
        std::jthread threads[thread_count];
        for (int i = 0; i < thread_count; ++i) threads[i] = std::jthread(work, i);
    };
    std::atomic<int> faults = 0;
    on_each_thread([&](int i) {
        Detector own(cfg, weights, settings(1 + i % 2));
        for (int round = 0; round < 3; ++round) found[i] = own.detect(*colour, *depth);
        Rig({"depth_scale=1000", "nogpu"}).fill({*colour, *read_image(argv[5])});
        evaluate(data, cfg, weights, settings(1));
        const std::string name = std::to_string(i) + ".absent";
        dusknet_image* image = nullptr;
        if (dusknet_read_image(name.c_str(), &image) == DUSKNET_OK ||
            std::strstr(dusknet_error(), name.c_str()) == nullptr)
            ++faults;
    });

    Detector shared(cfg, weights, settings(2));
    on_each_thread([&](int i) {
        const std::vector<Object> again = shared.detect(*colour, *depth);
        if (again.empty() || again.size() != found[i].size() ||
            std::memcmp(static_cast<const void*>(again.data()), found[i].data(), again.size() * sizeof(Object)) != 0)
            ++faults;
    });
    std::printf("%d threads, %zu objects each, %d remarks, %d faults\n", thread_count, found[0].size(), remarks,
                faults.load());
    return faults == 0 && remarks >= thread_count ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
