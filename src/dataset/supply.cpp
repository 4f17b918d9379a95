#include "dataset/supply.h"

#include "dataset/synth.h"
#include "plan/backend.h"
#include "plan/renderer.h"

namespace dusknet {
namespace {

class Files final : public Supply {
public:
    Files(const DataSet& data, SampleCache& cache) : data_(data), cache_(cache) {}

    int64_t number_of(int64_t /*image*/, int /*tile*/, int drawn) const override { return drawn; }

    std::optional<Item> find(int64_t number) const override {
        const Sample& sample = data_.samples[number];
        SampleCache::Entry frame = cache_.find(sample.files);
        return frame ? std::optional(Item{std::move(frame), sample.labels}) : std::nullopt;
    }

    Item make(int64_t number) override {
        const Sample& sample = data_.samples[number];
        return {cache_.add(sample.files, data_.read(sample.files)), sample.labels};
    }

private:
    const DataSet& data_;
    SampleCache& cache_;
};

// No scene is used twice.
class Scenes final : public Supply {
public:
    Scenes(Backend& backend, int class_id, const SampleCache& cache, Random random)
        : renderer_(backend.make_renderer()), class_id_(class_id), cache_(cache), random_(random) {}

    int64_t number_of(int64_t image, int tile, int /*drawn*/) const override { return 4 * image + tile; }

    std::optional<Item> find(int64_t /*number*/) const override { return {}; }

    // As large as training can use, within the sizes that depth sensors have.
    Item make(int64_t number) override {
        const Frame::Size detail = cache_.detail().value_or(Frame::Size{320, 240});
        const int64_t pixels = std::clamp<int64_t>(int64_t{detail.width} * detail.height, 160 * 120, 640 * 480);
        Scene scene = training_scene(*renderer_, random_.fork(number), pixels, class_id_);
        return {cache_.prepare(std::move(scene.frame)), std::move(scene.labels)};
    }

private:
    std::unique_ptr<Renderer> renderer_;
    int class_id_;
    const SampleCache& cache_;
    Random random_;
};

}  // namespace

std::unique_ptr<Supply> make_supply(Backend& backend, const DataSet& data, SampleCache& cache, Random random) {
    if (data.rendered_class) return std::make_unique<Scenes>(backend, *data.rendered_class, cache, random);
    return std::make_unique<Files>(data, cache);
}

}  // namespace dusknet
