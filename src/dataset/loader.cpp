#include "dataset/loader.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"
#include "cpu/encoder.h"
#include "dataset/augment.h"
#include "dataset/sample_cache.h"
#include "math/yolo.h"

namespace dusknet {
namespace {

// Each kind of choice has its own generator, so switching one augmentation on leaves the others as they were.
enum Choice : uint8_t { order, samples, areas, dropped, first_piece };

// A container's limit counts, since passing it ends the run.
size_t memory_bytes() {
    const size_t physical = size_t(sysconf(_SC_PHYS_PAGES)) * size_t(sysconf(_SC_PAGESIZE));
    size_t limit = 0;
    return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, physical) : physical;
}

size_t cache_budget(const LoaderOptions& options) {
    const size_t ranks = std::max(1, options.share.period / options.share.run);
    return options.cache_bytes.value_or(options.threads > 0 ? memory_bytes() / 4 / ranks : size_t{512} << 20);
}

int64_t next_in_share(const Share& share, int64_t image) {
    const int64_t place = ((image + 1 - share.first) % share.period + share.period) % share.period;
    return image + 1 + (place < share.run ? 0 : share.period - place);
}

void write_truth(const Label& label, float* row) {
    const Box box = label.box;
    std::ranges::copy(std::array{float(label.class_id), box.x, box.y, box.width, box.height}, row);
}

}  // namespace

struct Loader::State {
    Backend& backend;
    DataSet data;
    Augmentation augmentation;
    LoaderOptions options;
    std::unique_ptr<Encoder> encoder;
    std::optional<SampleCache> cache;  // made at the first load, which says what the network reads

    Random random(int choice, int64_t item) const { return Random(options.seed).fork(choice).fork(item); }

    std::vector<int> samples_of(int64_t image) const {
        const int count = std::ssize(data.samples);
        const int own = shuffled(random(order, image / count), image % count, count);
        return draw_samples(augmentation, random(samples, image), own, count);
    }

    // Two batches ahead, and enough to keep every thread busy.
    std::vector<int> samples_after(int64_t image, int batch) const {
        std::vector<int> soon;
        for (int i = 0; options.threads > 0 && i < 2 * std::max(batch, options.threads); ++i) {
            image = next_in_share(options.share, image);
            std::ranges::copy(samples_of(image), std::back_inserter(soon));
        }
        return soon;
    }

    void start(std::vector<NetworkInput> inputs) {
        encoder = backend.make_encoder(inputs);
        const auto prepare = [this, inputs = std::move(inputs)](int sample) {
            return cpu::prepare(data.read(data.samples[sample].files), inputs);
        };
        cache.emplace(prepare, cache_budget(options), options.threads);
    }
};

Loader::Loader(Backend& backend, DataSet data, Augmentation augmentation, LoaderOptions options)
    : state_(new State{backend, std::move(data), augmentation, options}) {
    if (state_->data.samples.empty()) fail("there are no images to train on");
}

Loader::~Loader() = default;

int Loader::truth_capacity() const {
    size_t most = 1;
    for (const Sample& sample : state_->data.samples) most = std::max(most, sample.labels.size());
    return int(most) * (state_->augmentation.mosaic ? 4 : 1);
}

void Loader::load(int64_t first, std::span<const NetworkInput> inputs, View truths) {
    State& state = *state_;
    if (!state.cache) state.start({inputs.begin(), inputs.end()});
    const Shape shape = inputs[0].view.shape;

    std::vector<std::vector<int>> images;
    std::vector<int> wanted;
    for (int i = 0; i < shape.batch; ++i)
        std::ranges::copy(images.emplace_back(state.samples_of(first + i)), std::back_inserter(wanted));
    const auto frames = state.cache->fetch(wanted, state.samples_after(first + shape.batch - 1, shape.batch));

    std::vector<pixels::Piece> pieces;
    std::vector<float> rows(size_t(shape.batch) * truths.pitch, -1);
    for (int i = 0; i < shape.batch; ++i) {
        const int64_t image = first + i;
        const auto tiles = draw_areas(state.random(areas, image), std::ssize(images[i]), shape);
        const auto blank = draw_dropped(state.augmentation, state.random(dropped, image), inputs);
        int labelled = 0;
        for (int tile = 0; tile < std::ssize(tiles); ++tile) {
            auto [piece, labels] =
                augment(state.augmentation, state.random(first_piece + tile, image), *frames[pieces.size()],
                        state.data.samples[images[i][tile]].labels, i, tiles[tile], shape);
            piece.variation.dropped = blank;
            pieces.push_back(piece);
            for (const Label& label : labels)
                if (labelled < truths.shape.channels / Truths::values)
                    write_truth(label, &rows[size_t(i) * truths.pitch + size_t(Truths::values) * labelled++]);
        }
    }
    state.encoder->compose(pieces, inputs);
    state.backend.upload(truths.data, rows.data(), rows.size() * sizeof(float));
}

}  // namespace dusknet
