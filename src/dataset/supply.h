// Where the loader's samples come from: a list of files, or the renderer.
#pragma once
#include "core/random.h"
#include "dataset/sample_cache.h"

namespace dusknet {

class Backend;

class Supply {
public:
    struct Item {
        SampleCache::Entry frame;
        std::vector<Label> labels;
    };

    virtual ~Supply() = default;

    // The sample for one tile of a training image, given the tile's draw from the list.
    virtual int64_t number_of(int64_t image, int tile, int drawn) const = 0;
    // These two are safe to call from several threads. A sample that is found once is found for ever.
    virtual std::optional<Item> find(int64_t sample) const = 0;
    virtual Item make(int64_t sample) = 0;
};

// The back end, the data and the cache must outlive it.
std::unique_ptr<Supply> make_supply(Backend& backend, const DataSet& data, SampleCache& cache, Random random);

}  // namespace dusknet
