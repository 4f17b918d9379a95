// Turns a data set into an endless stream of augmented images, in shuffled epochs. Image n is a function of the seed
// and n alone, whatever the threads and the cache do, so a run resumes from a count.
#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "dataset/data_set.h"
#include "graph/augmentation.h"
#include "plan/backend.h"

namespace dusknet {

class SampleCache;

// The images that one rank trains on: `run` of them from `first`, and again every `period`.
struct Share {
    int64_t first = 0;
    int run = 1, period = 1;
};

struct LoaderOptions {
    uint64_t seed = 0;
    Share share;  // tells the threads what to read ahead; any image may still be asked for
    // Threads that read ahead while a GPU trains. With 0, right for the CPU back end, the caller's own team reads
    // between steps, so that nothing competes with it.
    int threads = 0;
    std::shared_ptr<SampleCache> cache;  // without one, a sample is read at its full size whenever it is wanted
};

class Loader {
public:
    // The back end must outlive the loader.
    Loader(Backend& backend, DataSet data, Augmentation augmentation, LoaderOptions options);
    ~Loader();

    // The most labels that one image can have.
    int truth_capacity() const;

    // Puts images first, first + 1, ... into the inputs, as many as their batch, and their labels into `truths`, which
    // is f32 [batch, 1, 1, capacity * Truths::values]. The inputs may change size and place between calls.
    void load(int64_t first, std::span<const NetworkInput> inputs, View truths);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace dusknet
