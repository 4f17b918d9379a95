// Decoding and suppression in one kernel.
//
// Method     A block takes one class of one image at a time: it gathers the predictions above the threshold, sorts
//            them, and walks down the list, letting each survivor strike out those below it.
// Writes     The survivors go straight into pinned host memory, so nothing else comes down. Integer atomics decide
//            where a list lies, but not what is in it or its order.
// Checked    Against the CPU's BoxFinder (tests/cuda/boxes_test.cpp).
#include <algorithm>
#include <bit>

#include "cuda/boxes.h"
#include "cuda/runtime/numbers.cuh"
#include "math/decode.h"

namespace dusknet::cuda {
namespace {

constexpr int threads = 1024;

struct Head {
    DetectionHead rules;
    View logits;
    int first, count;  // of an image's predictions
};

struct List {
    int first, count;
};

struct Search {
    const Head* heads;
    int classes, predictions, room;  // room is the power of two that holds an image's predictions
    uint64_t* keys;                  // these two have `room` for each block
    Box* boxes;
    int* total;

    int images, capacity;
    float threshold;
    Suppression suppression;
    const BoxMapping* mappings;  // these three are on the host
    List* lists;
    Detection* detections;
};

// Larger keys come first: by falling score, and then in the order of the predictions. 0 is no candidate.
DUSK_DEVICE uint64_t key_of(float score, int prediction) {
    return uint64_t{__float_as_uint(score)} << 32 | ~static_cast<uint32_t>(prediction);
}
DUSK_DEVICE float score_of(uint64_t key) { return __uint_as_float(key >> 32); }
DUSK_DEVICE int prediction_of(uint64_t key) { return static_cast<int>(~static_cast<uint32_t>(key)); }

DUSK_DEVICE void gather(const Search& search, int image, int class_id, BoxMapping mapping, uint64_t* keys, Box* boxes,
                        int& count) {
    const Head* head = search.heads;
    const ScoreFloor floor(search.threshold);
    for (int prediction = threadIdx.x; prediction < search.predictions; prediction += threads) {
        while (prediction >= head->first + head->count) ++head;
        if (class_id >= head->rules.classes) continue;
        const Shape& shape = head->logits.shape;
        const int slots = head->rules.slot_count;
        const int cell = (prediction - head->first) / slots, slot = (prediction - head->first) % slots;
        const auto logits = [&](int i) {
            return load(head->logits, image * shape.area() + cell, slot * head->rules.values_per_slot() + i);
        };
        decode_detections(head->rules, {cell % shape.width, cell / shape.width, shape.width, shape.height, slot},
                          logits, {class_id, class_id + 1}, floor, mapping, [&](const Detection& found) {
                              keys[atomicAdd(&count, 1)] = key_of(found.score, prediction);
                              boxes[prediction] = found.box;
                          });
    }
}

// A bitonic network.
DUSK_DEVICE void sort_falling(uint64_t* keys, int count) {
    if (count < 2) return;
    const int padded = 1 << (32 - __clz(count - 1));
    for (int i = count + threadIdx.x; i < padded; i += threads) keys[i] = 0;
    __syncthreads();
    for (int run = 2; run <= padded; run *= 2)
        for (int distance = run / 2; distance > 0; distance /= 2) {
            for (int pair = threadIdx.x; pair < padded / 2; pair += threads) {
                const int low = 2 * pair - (pair & (distance - 1)), high = low + distance;
                const uint64_t a = keys[low], b = keys[high];
                if ((a < b) == ((low & run) == 0)) keys[low] = b, keys[high] = a;
            }
            __syncthreads();
        }
}

// Clears the keys of the suppressed, and returns how many are left.
DUSK_DEVICE int suppress(Suppression rule, uint64_t* keys, const Box* boxes, int count) {
    int kept = 0;
    for (int best = 0; best < count; ++best) {
        if (keys[best] == 0) continue;
        ++kept;
        const Box box = boxes[prediction_of(keys[best])];
        for (int other = best + 1 + threadIdx.x; other < count; other += threads)
            if (keys[other] != 0 && suppresses(rule, box, boxes[prediction_of(keys[other])])) keys[other] = 0;
        __syncthreads();
    }
    return kept;
}

// For one warp.
DUSK_DEVICE void hand_over(const Search& search, int job, const uint64_t* keys, const Box* boxes, int count, int kept) {
    const int lane = threadIdx.x;
    int next = lane == 0 && kept > 0 ? atomicAdd(search.total, kept) : 0;
    if (lane == 0) search.lists[job] = {next, kept};
    next = __shfl_sync(~0U, next, 0);
    if (next + kept > search.capacity) return;
    for (int first = 0; first < count; first += 32) {
        const uint64_t key = first + lane < count ? keys[first + lane] : 0;
        const unsigned survivors = __ballot_sync(~0U, key != 0);
        if (key != 0)
            search.detections[next + __popc(survivors & ((1U << lane) - 1))] = {job % search.classes, score_of(key),
                                                                                boxes[prediction_of(key)]};
        next += __popc(survivors);
    }
}

__global__ void __launch_bounds__(threads) find_boxes(const __grid_constant__ Search search) {
    __shared__ int count;
    __shared__ float4 mapping;
    uint64_t* keys = search.keys + size_t{blockIdx.x} * search.room;
    Box* boxes = search.boxes + size_t{blockIdx.x} * search.room;
    for (int job = blockIdx.x; job < search.images * search.classes; job += gridDim.x) {
        const int image = job / search.classes;
        if (threadIdx.x == 0) count = 0, mapping = *reinterpret_cast<const float4*>(&search.mappings[image]);
        __syncthreads();
        gather(search, image, job % search.classes, {mapping.x, mapping.y, mapping.z, mapping.w}, keys, boxes, count);
        __syncthreads();
        sort_falling(keys, count);
        const int best = min(count, search.suppression.most_candidates);
        const int kept = search.suppression.threshold > 0 ? suppress(search.suppression, keys, boxes, best) : best;
        if (threadIdx.x < 32) hand_over(search, job, keys, boxes, best, kept);
        __syncthreads();
    }
}

class DeviceBoxFinder final : public BoxFinder {
public:
    DeviceBoxFinder(Device& device, const std::vector<HeadOutput>& outputs) : device_(device) {
        std::vector<Head> heads;
        int batch = 0;
        for (const auto& [head, logits] : outputs) {
            heads.push_back({head, logits, search_.predictions, logits.shape.area() * head.slot_count});
            search_.predictions += heads.back().count;
            search_.classes = std::max(search_.classes, head.classes);
            batch = logits.shape.batch;
        }
        blocks_ = std::min(batch * search_.classes, device.card().multiprocessors);
        search_.room = static_cast<int>(std::bit_ceil(static_cast<unsigned>(search_.predictions)));
        auto* on_device = hold<Head>(device.allocate(heads.size() * sizeof(Head)));
        device.upload(on_device, heads.data(), heads.size() * sizeof(Head));
        search_.heads = on_device;
        search_.keys = hold<uint64_t>(device.allocate(sizeof(uint64_t) * blocks_ * search_.room));
        search_.boxes = hold<Box>(device.allocate(sizeof(Box) * blocks_ * search_.room));
        search_.total = hold<int>(device.allocate(sizeof(int)));
        search_.mappings = mappings_ = hold<BoxMapping>(allocate_pinned(sizeof(BoxMapping) * batch));
        search_.lists = hold<List>(allocate_pinned(sizeof(List) * batch * search_.classes));
        make_room(1024);
    }

    std::vector<std::vector<Detection>> find(std::span<const BoxMapping> mappings, float threshold,
                                             Suppression suppression) override {
        std::ranges::copy(mappings, mappings_);
        search_.images = static_cast<int>(mappings.size());
        search_.threshold = threshold;
        search_.suppression = suppression;
        if (const int total = run(); total > search_.capacity) {
            make_room(2 * total);
            run();
        }
        std::vector<std::vector<Detection>> found(mappings.size());
        for (int job = 0; job < search_.images * search_.classes; ++job) {
            const Detection* first = search_.detections + search_.lists[job].first;
            std::vector<Detection>& image = found[job / search_.classes];
            image.insert(image.end(), first, first + search_.lists[job].count);
        }
        return found;
    }

private:
    template <class T>
    T* hold(const Memory& memory) {
        memory_.push_back(memory);
        return as<T>(memory);
    }

    void make_room(int capacity) {
        detections_ = allocate_pinned(sizeof(Detection) * capacity);
        search_.detections = as<Detection>(detections_);
        search_.capacity = capacity;
    }

    // How many boxes there are, whether or not they had room.
    int run() {
        const int jobs = search_.images * search_.classes;
        device_.clear(search_.total, sizeof(int));
        launch(find_boxes, {static_cast<unsigned>(std::min(jobs, blocks_)), threads, device_.stream()}, search_);
        device_.synchronise();
        int total = 0;
        for (int job = 0; job < jobs; ++job) total += search_.lists[job].count;
        return total;
    }

    Device& device_;
    Search search_{};
    int blocks_ = 0;
    BoxMapping* mappings_ = nullptr;
    std::vector<Memory> memory_;
    Memory detections_;
};

}  // namespace

std::unique_ptr<BoxFinder> make_box_finder(Device& device, const std::vector<HeadOutput>& heads) {
    return std::make_unique<DeviceBoxFinder>(device, heads);
}

}  // namespace dusknet::cuda
