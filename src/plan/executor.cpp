#include "plan/executor.h"

#include <bit>
#include <cmath>

#include "plan/operands.h"

namespace dusknet {
namespace {

float decode(Type type, const std::byte* element) {
    if (type == Type::f32) return *reinterpret_cast<const float*>(element);
    const uint16_t bits = *reinterpret_cast<const uint16_t*>(element);
    if (type == Type::f16) return static_cast<float>(std::bit_cast<_Float16>(bits));
    return type == Type::bf16 ? std::bit_cast<float>(uint32_t{bits} << 16) : static_cast<float>(bits);
}

uint16_t to_bf16(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return std::isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;  // to nearest, ties to even
}

void encode(Type type, float value, std::byte* element) {
    if (type == Type::f32)
        *reinterpret_cast<float*>(element) = value;
    else
        *reinterpret_cast<uint16_t*>(element) = type == Type::f16
                                                    ? std::bit_cast<uint16_t>(static_cast<_Float16>(value))
                                                : type == Type::bf16 ? to_bf16(value)
                                                                     : static_cast<uint16_t>(value);
}

// The bytes from a view's first element to its last.
std::vector<std::byte> download(Backend& backend, const View& view) {
    std::vector<std::byte> bytes(((view.shape.pixels() - 1) * view.pitch + view.shape.channels) * size_of(view.type));
    backend.download(bytes.data(), view.data, bytes.size());
    return bytes;
}

}  // namespace

Executor::Executor(Plan plan, ParameterStore& parameters, Layout layout)
    : backend_(parameters.backend()), plan_(std::move(plan)) {
    if (layout == Layout::arena) memory_.push_back(backend_.allocate(plan_.arena_bytes));
    for (Buffer& buffer : plan_.buffers) {
        if (!buffer.offset_bytes) continue;
        if (layout == Layout::separate) memory_.push_back(backend_.allocate(buffer.bytes()));
        buffer.whole.data = memory_.back().get() + (layout == Layout::arena ? *buffer.offset_bytes : 0);
        if (buffer.storage == Storage::kept) backend_.clear(buffer.whole.data, buffer.bytes());
    }
    for (Step& step : plan_.steps) change_views(step.work, [&](View& view) { bind(view, parameters); });
    for (auto* views : {&plan_.inputs, &plan_.outputs})
        for (View& view : *views) bind(view, parameters);
    for (View* view : {&plan_.controls, &plan_.truths, &plan_.report, &plan_.output_gradient})
        if (*view) bind(*view, parameters);
    program_ = backend_.compile(plan_.steps);
    program_->pack_parameters();
}

void Executor::bind(View& view, ParameterStore& parameters) {
    Buffer& buffer = plan_.buffers[view.buffer];
    if (view.buffer < flat_array_count) buffer.whole.data = parameters.data(buffer.storage);
    view.data = buffer.whole.slice(view.first_channel, view.shape.channels).data;
}

void Executor::write(const View& view, std::span<const float> values) {
    std::vector<std::byte> bytes = download(backend_, view);  // the gaps may be other views' channels
    const int channels = view.shape.channels;
    for (int64_t pixel = 0; pixel < view.shape.pixels(); ++pixel)
        for (int c = 0; c < channels; ++c)
            encode(view.type, values[pixel * channels + c], &bytes[(pixel * view.pitch + c) * size_of(view.type)]);
    backend_.upload(view.data, bytes.data(), bytes.size());
}

std::vector<float> Executor::read(const View& view) {
    const std::vector<std::byte> bytes = download(backend_, view);
    std::vector<float> values(view.shape.count());
    const int channels = view.shape.channels;
    for (int64_t pixel = 0; pixel < view.shape.pixels(); ++pixel)
        for (int c = 0; c < channels; ++c)
            values[pixel * channels + c] = decode(view.type, &bytes[(pixel * view.pitch + c) * size_of(view.type)]);
    return values;
}

void Executor::set_controls(const Controls& controls) {
    backend_.upload(plan_.controls.data, &controls, sizeof controls);
}

}  // namespace dusknet
