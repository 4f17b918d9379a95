#include "pixels/scenes.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "math/yolo.h"

namespace dusknet::test {
namespace {

constexpr int truth_capacity = 4;

float widen(uint16_t bits, Type type) {
    if (type == Type::bf16) return std::bit_cast<float>(uint32_t{bits} << 16);
    return std::bit_cast<float>(uint32_t{bits} << 13) * 0x1p112F;  // right for the positive halves that inputs hold
}

}  // namespace

Frame Room::frame(int width, int height) {
    const Camera camera{0.8F * width, 0.8F * width, (width - 1) / 2.0F, (height - 1) / 2.0F};
    Frame frame{.colour = {width, height, 3}, .depth = {width, height, 1}, .rig = {camera}};
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x) {
            const float ray = (y - camera.cy) / camera.fy;
            const float down = gravity.y * ray + gravity.z, ahead = gravity.y - gravity.z * ray;
            const bool on_floor = down * 5 > camera_height * ahead;
            const bool on_board = std::abs((x + 0.5F) / width - board.x) < board.width / 2 &&
                                  std::abs((y + 0.5F) / height - board.y) < board.height / 2;
            *frame.depth.at(x, y) = on_board ? board_metres : on_floor ? camera_height / down : 5 / ahead;
            uint8_t* rgb = frame.colour.at(x, y);
            rgb[0] = on_board ? 230 : 20, rgb[1] = on_board ? 20 : 120, rgb[2] = on_board ? 20 : on_floor ? 60 : 200;
        }
    return frame;
}

void erase(DepthMap& depth, int left, int top, int width, int height) {
    for (int y = top; y < top + height; ++y) std::fill_n(depth.at(left, y), width, no_reading);
}

DataSet rooms(int count, int width, int height) {
    DataSet data;
    for (int i = 0; i < count; ++i) data.samples.push_back({{std::to_string(i)}, {{i, Room::board}}});
    data.read = [room = Room::frame(width, height)](const SampleFiles& files) {
        Frame frame = room;
        erase(frame.depth, 3 * std::stoi(files.first) % (room.depth.width - 2), room.depth.height - 5, 2, 2);
        frame.disparity = frame.depth;
        for (float& value : frame.disparity.pixels)
            if (value != no_reading) value = Room::board_disparity * room.depth.width * Room::board_metres / value;
        return frame;
    };
    return data;
}

Batch::Batch(Backend& backend, const std::vector<InputSpec>& specs, int count, int width, int height, Type type)
    : backend_(backend) {
    for (const InputSpec& spec : specs) {
        const int pitch = round_up(spec.channels, backend.traits().channel_alignment);
        inputs.push_back({spec, allocate({count, height, width, spec.channels}, pitch, type)});
    }
    truths = allocate({count, 1, 1, truth_capacity * Truths::values}, truth_capacity * Truths::values, Type::f32);
}

View Batch::allocate(Shape shape, int pitch, Type type) {
    const std::vector<uint8_t> not_numbers(shape.pixels() * pitch * size_of(type), 255);
    memory_.push_back(backend_.allocate(not_numbers.size()));
    backend_.upload(memory_.back().get(), not_numbers.data(), not_numbers.size());
    return {memory_.back().get(), shape, pitch, type};
}

Image<float> Batch::image(int input, int index) const {
    const View& view = inputs[input].view;
    const size_t count = size_t(view.shape.area()) * view.pitch, bytes = count * size_of(view.type);
    std::vector<float> floats(count);
    std::vector<uint16_t> halves(count);
    backend_.download(view.type == Type::f32 ? static_cast<void*>(floats.data()) : halves.data(),
                      view.at<std::byte>() + index * bytes, bytes);
    Image<float> image(view.shape.width, view.shape.height, view.shape.channels);
    for (size_t i = 0; i < image.pixels.size(); ++i) {
        const size_t from = i / image.channels * view.pitch + i % image.channels;
        image.pixels[i] = view.type == Type::f32 ? floats[from] : widen(halves[from], view.type);
    }
    return image;
}

std::vector<Label> Batch::labels(int index) const {
    std::vector<float> row(truths.pitch);
    backend_.download(row.data(), truths.at<float>(index), row.size() * sizeof(float));
    const Truths listed{row.data(), truth_capacity};
    std::vector<Label> labels;
    for (int i = 0; listed.has(i); ++i) labels.push_back(listed[i]);
    return labels;
}

Image<float> encoded(Backend& backend, const Frame& frame, InputSpec spec, int width, int height, Fit fit) {
    const Batch batch(backend, {spec}, 1, width, height);
    backend.make_encoder(batch.inputs)->encode(std::vector{&frame}, fit);
    return batch.image(0);
}

double share_differing(const Image<float>& a, const Image<float>& b, float tolerance) {
    int count = 0;
    for (size_t i = 0; i < a.pixels.size(); ++i) count += std::abs(a.pixels[i] - b.pixels.at(i)) <= tolerance ? 0 : 1;
    return double(count) / double(a.pixels.size());
}

}  // namespace dusknet::test
