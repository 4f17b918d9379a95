#include "dataset/show_images.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "io/drawing.h"
#include "io/image_file.h"
#include "math/yolo.h"

namespace dusknet {
namespace {

std::vector<float> download_image(Backend& backend, const View& view, int image) {
    std::vector<float> values(size_t(view.shape.area()) * view.pitch);
    backend.download(values.data(), view.at<float>(int64_t{image} * view.shape.area()), values.size() * sizeof(float));
    return values;
}

ColourImage picture_of(Backend& backend, const View& view, int image) {
    const std::vector<float> values = download_image(backend, view, image);
    ColourImage picture(view.shape.width, view.shape.height, 3);
    for (size_t i = 0; i < picture.pixels.size(); ++i)
        picture.pixels[i] = std::lrint(255 * values[i / 3 * view.pitch + i % 3 % view.pitch]);
    return picture;
}

std::vector<CaptionedBox> boxes_of(Backend& backend, const View& view, int image, std::span<const std::string> names) {
    const std::vector<float> values = download_image(backend, view, image);
    const Truths truths{values.data(), view.pitch / Truths::values};
    std::vector<CaptionedBox> boxes;
    for (int i = 0; truths.has(i); ++i) boxes.push_back({truths[i].box, truths[i].class_id, names[truths[i].class_id]});
    return boxes;
}

}  // namespace

void save_training_images(Backend& backend, Loader& loader, int64_t first, int batches,
                          std::span<const NetworkInput> inputs, std::span<const std::string> names,
                          const Path& folder) {
    prepare_folder(folder);
    std::vector<Memory> memory;
    const auto allocate = [&](Shape size) {
        return View{memory.emplace_back(backend.allocate(size.count() * sizeof(float))).get(), size, size.channels};
    };
    const Shape shape = inputs[0].view.shape;
    const int batch = shape.batch;
    const View truths = allocate({batch, 1, 1, loader.truth_capacity() * Truths::values});
    std::vector<NetworkInput> plain;  // in fp32 and unpadded, whatever the network trains in
    for (const NetworkInput& input : inputs)
        plain.push_back({input.spec, allocate({batch, shape.height, shape.width, input.spec.channels})});

    for (int i = 0; i < batches * batch; ++i) {
        if (i % batch == 0) loader.load(first + i, plain, truths);
        const std::vector<CaptionedBox> boxes = boxes_of(backend, truths, i % batch, names);
        ColourImage all;
        for (const NetworkInput& input : plain) {
            ColourImage picture = picture_of(backend, input.view, i % batch);
            draw_boxes(picture, boxes);
            all = all.empty() ? std::move(picture) : side_by_side(all, picture);
        }
        write_image(folder / fmt::format("aug_{}.jpg", first + i), all);
    }
}

}  // namespace dusknet
