// SSD's loss, and the L2 normalisation that feeds its finest head.
//
// Method     Three launches: each prior's background loss; matching and mining, with a block as the crew of one image;
//            and the gradient, which needs the whole batch's count of positives.
// Writes     Integer atomics only count, so the same input gives the same bits.
// Checked    Against the reference by the "ssd" and "l2norm" cases.
#include <vector>

#include "cuda/steps/steps.h"
#include "cuda/steps/sums.cuh"
#include "math/ssd_matching.h"
#include "math/unit_length.h"
#include "plan/priors.h"

namespace dusknet::cuda {
namespace {

constexpr int crew_threads = 512;

struct BlockCrew {
    static constexpr int stride = crew_threads;
    int first;
    int* histogram;
    uint64_t* of_warps;

    DUSK_DEVICE static void sync() { __syncthreads(); }
    DUSK_DEVICE void tally(int bucket) const { atomicAdd(&histogram[bucket], 1); }

    template <class Join>
    DUSK_DEVICE uint64_t reduce(uint64_t value, Join join) const {
        const auto across_warp = [&] {
            for (int distance = 16; distance > 0; distance /= 2)
                value = join(value, __shfl_xor_sync(~0U, value, distance));
        };
        across_warp();
        sync();
        if (first % 32 == 0) of_warps[first / 32] = value;
        sync();
        value = first % 32 < crew_threads / 32 ? of_warps[first % 32] : 0;
        across_warp();
        return value;
    }
    DUSK_DEVICE uint64_t largest(uint64_t key) const {
        return reduce(key, [](uint64_t a, uint64_t b) { return a > b ? a : b; });
    }
    DUSK_DEVICE int total(int count) const {
        return static_cast<int>(reduce(count, [](uint64_t a, uint64_t b) { return a + b; }));
    }
};

// Where one prior's values lie.
struct Place {
    const step::SsdMap& map;
    int pixel, channel;

    DUSK_DEVICE float operator()(int i) const { return load(map.logits, pixel, channel + i); }
};

struct Job {
    const step::SsdMap* maps;
    const Box* priors;
    int prior_count;
    View truths, loss;
    float* hardness;  // these two have a place for each image's each prior
    int* roles;
    uint64_t* claims;
    int* positives;  // these two for each image
    float* losses;

    DUSK_DEVICE Truths truths_of(int image) const {
        return {truths.at<float>(image), truths.shape.channels / Truths::values};
    }

    DUSK_DEVICE Place place(int image, int prior) const {
        const step::SsdMap* map = maps;
        for (; prior >= map->logits.shape.area() * map->head.slot_count; ++map)
            prior -= map->logits.shape.area() * map->head.slot_count;
        const int slots = map->head.slot_count;
        return {*map, image * map->logits.shape.area() + prior / slots, prior % slots * map->head.values_per_slot()};
    }
};

struct Hardness {
    Job job;

    DUSK_DEVICE void operator()(int64_t index) const {
        const Place place =
            job.place(static_cast<int>(index) / job.prior_count, static_cast<int>(index) % job.prior_count);
        job.hardness[index] = background_loss(place.map.head, place);
    }
};

__global__ void __launch_bounds__(crew_threads, 1) assign(const __grid_constant__ Job job) {
    follow_previous_kernel();
    __shared__ int histogram[256];
    __shared__ uint64_t of_warps[crew_threads / 32];
    BlockCrew crew{static_cast<int>(threadIdx.x), histogram, of_warps};
    const int image = blockIdx.x;
    const Truths truths = job.truths_of(image);
    const SsdImage it{job.priors,
                      job.prior_count,
                      truths,
                      job.hardness + image * job.prior_count,
                      job.roles + image * job.prior_count,
                      job.claims + image * truths.capacity};
    const int positives = assign_priors(crew, it, job.maps->head.ssd);

    float loss = 0;
    for (int prior = crew.first; prior < it.prior_count; prior += crew_threads) {
        if (it.roles[prior] == unused_prior) continue;
        const Place place = job.place(image, prior);
        loss += ssd_gradient(place.map.head, it.priors[prior], it.roles[prior], place, truths, [](int, float) {});
    }
    loss = sum_of_lanes<crew_threads>(loss);
    if (crew.first == 0) job.positives[image] = positives, job.losses[image] = loss;
}

struct Gradient {
    Job job;

    DUSK_DEVICE void operator()(int64_t index) const {
        const int images = job.truths.shape.batch, image = static_cast<int>(index) / job.prior_count,
                  prior = static_cast<int>(index) % job.prior_count;
        int positives = 0;
        float loss = 0;
        if (index == 0 || job.roles[index] != unused_prior)
            for (int i = 0; i < images; ++i) positives += job.positives[i], loss += job.losses[i];
        const float scale = ssd_loss_scale(images, positives);
        if (index == 0) *job.loss.at<float>() = scale * loss;
        const Place place = job.place(image, prior);
        ssd_gradient(
            place.map.head, job.priors[prior], job.roles[index], place, job.truths_of(image),
            [&](int i, float slope) { store(place.map.dlogits, place.pixel, place.channel + i, scale * slope); });
    }
};

// A warp takes a pixel.
struct UnitPixel {
    step::UnitLength step;

    DUSK_DEVICE void operator()(int64_t index) const {
        const int pixel = static_cast<int>(index / 32), first = 8 * static_cast<int>(index % 32),
                  channels = step.x.shape.channels;
        const View& from = step.dy ? step.dy : step.x;
        float squares = 0, product = 0;
        for (int channel = first; channel < channels; channel += 8 * 32) {
            const Eight x = load_eight(step.x, pixel, channel), other = load_eight(from, pixel, channel);
            DUSK_UNROLL
            for (int i = 0; i < 8; ++i)
                if (channel + i < channels) squares += x[i] * x[i], product += x[i] * other[i];
        }
        const UnitFactors factors = unit_factors(sum_of_lanes<32>(squares), step.dy ? sum_of_lanes<32>(product) : 0);
        for (int channel = first; channel < channels; channel += 8 * 32) {
            Eight y = load_eight(from, pixel, channel), x = load_eight(step.x, pixel, channel);
            y *= factors.gain;
            x *= factors.slope;
            y += x;
            store_eight(step.y, pixel, channel, y);
        }
    }
};

}  // namespace

void enqueue(Queue& queue, const step::SsdLoss& step) {
    const std::vector<Box> priors = all_priors(step);
    const size_t map_bytes = step.maps.size() * sizeof(step::SsdMap), prior_bytes = priors.size() * sizeof(Box);
    Memory& table = queue.resources.tables[&step];
    if (queue.is_rehearsal()) {
        Device& device = queue.resources.device;
        table = device.allocate(map_bytes + prior_bytes);
        device.upload(table.get(), step.maps.data(), map_bytes);
        device.upload(table.get() + map_bytes, priors.data(), prior_bytes);
    }
    const int images = step.truths.shape.batch, count = images * static_cast<int>(priors.size());
    const Job job{as<step::SsdMap>(table),
                  reinterpret_cast<Box*>(table.get() + map_bytes),
                  static_cast<int>(priors.size()),
                  step.truths,
                  step.loss,
                  queue.take<float>(count),
                  queue.take<int>(count),
                  queue.take<uint64_t>(step.truths.shape.count() / Truths::values),
                  queue.take<int>(images),
                  queue.take<float>(images)};
    for_each_index(queue, count, Hardness{job});
    launch(assign, queue, overlapping(images, crew_threads), job);
    for_each_index(queue, count, Gradient{job});
}

void enqueue(Queue& queue, const step::UnitLength& step) {
    for_each_index(queue, 32 * step.x.shape.pixels(), UnitPixel{step});
}

}  // namespace dusknet::cuda
