#include "dataset/loader.h"

#include <algorithm>

#include "core/error.h"
#include "dataset/augment.h"
#include "dataset/read_ahead.h"
#include "math/yolo.h"
#include "scene/options.h"

namespace dusknet {
namespace {

// Each kind of choice has its own generator, so switching one augmentation on leaves the others as they were.
enum Choice : uint8_t { order, samples, areas, dropped, first_piece, scenes = first_piece + 4 };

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
    std::unique_ptr<Supply> supply;
    std::optional<ReadAhead> reader;  // made at the first load, which says what the network reads

    Random random(int choice, int64_t item) const { return Random(options.seed).fork(choice).fork(item); }

    std::vector<int64_t> samples_of(int64_t image) const {
        const int count = std::ssize(data.samples);
        const int own = shuffled(random(order, image / count), image % count, count);
        std::vector<int64_t> numbers;
        for (const int drawn : draw_samples(augmentation, random(samples, image), own, count))
            numbers.push_back(supply->number_of(image, std::ssize(numbers), drawn));
        return numbers;
    }

    // Two batches ahead, and enough to keep every thread busy.
    std::vector<int64_t> samples_after(int64_t image, int batch) const {
        std::vector<int64_t> soon;
        for (int i = 0; options.threads > 0 && i < 2 * std::max(batch, options.threads); ++i) {
            image = next_in_share(options.share, image);
            std::ranges::copy(samples_of(image), std::back_inserter(soon));
        }
        return soon;
    }

    void start(std::span<const NetworkInput> inputs) {
        encoder = backend.make_encoder({inputs.begin(), inputs.end()});
        std::vector<InputSpec> specs;
        for (const NetworkInput& input : inputs) specs.push_back(input.spec);
        if (!options.cache) options.cache = std::make_shared<SampleCache>(specs, std::nullopt, 0);
        supply = make_supply(backend, data, *options.cache, Random(options.seed).fork(scenes));
        reader.emplace(*supply, options.threads);
    }
};

Loader::Loader(Backend& backend, DataSet data, Augmentation augmentation, LoaderOptions options)
    : state_(new State{backend, std::move(data), augmentation, std::move(options)}) {
    if (state_->data.samples.empty()) fail("there are no images to train on");
}

Loader::~Loader() = default;

int Loader::truth_capacity() const {
    size_t most = state_->data.rendered_class ? SceneOptions::most_people : 1;
    for (const Sample& sample : state_->data.samples) most = std::max(most, sample.labels.size());
    return int(most) * (state_->augmentation.mosaic ? 4 : 1);
}

void Loader::load(int64_t first, std::span<const NetworkInput> inputs, View truths) {
    State& state = *state_;
    if (!state.reader) state.start(inputs);
    const Shape shape = inputs[0].view.shape;

    std::vector<std::vector<int64_t>> images;
    std::vector<int64_t> wanted;
    for (int i = 0; i < shape.batch; ++i)
        std::ranges::copy(images.emplace_back(state.samples_of(first + i)), std::back_inserter(wanted));
    const auto items = state.reader->fetch(wanted, state.samples_after(first + shape.batch - 1, shape.batch));

    std::vector<pixels::Piece> pieces;
    std::vector<float> rows(size_t(shape.batch) * truths.pitch, -1);
    for (int i = 0; i < shape.batch; ++i) {
        const int64_t image = first + i;
        const auto tiles = draw_areas(state.random(areas, image), std::ssize(images[i]), shape);
        const auto blank = draw_dropped(state.augmentation, state.random(dropped, image), inputs);
        int labelled = 0;
        for (int tile = 0; tile < std::ssize(tiles); ++tile) {
            const Supply::Item& item = items[pieces.size()];
            auto [piece, labels] = augment(state.augmentation, state.random(first_piece + tile, image), *item.frame,
                                           item.labels, i, tiles[tile], shape);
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
