#include "cuda/hopper/self_check.h"

#include <array>
#include <mutex>
#include <tuple>

#include "core/error.h"
#include "core/notice.h"
#include "core/random.h"
#include "cuda/program.h"

namespace dusknet::cuda {
namespace {

// Small enough to take no time, with a stride, two images, and a ragged edge on every side of the tiles.
class Trial {
public:
    Trial(Device& device, Pass pass, int channels, Type type) : device_(device) {
        const int filters = channels % 8 == 0 ? 72 : 69;
        const Window window{.size = 3, .stride_x = 2, .stride_y = 2, .padding = 1};
        const View x = whole_numbers({2, 17, 15, channels}, type), y = whole_numbers({2, 9, 8, filters}, type);
        const View kernel = whole_numbers({1, 1, 1, filters * window.taps() * channels}, Type::f32);
        result_ = pass == Pass::forward ? y : pass == Pass::back_data ? x : kernel;
        if (pass == Pass::forward) work_ = step::Convolve{x, kernel, y, window};
        if (pass == Pass::back_data) work_ = step::ConvolveBackData{y, kernel, x, window};
        if (pass == Pass::back_kernel) work_ = step::ConvolveBackKernel{x, y, kernel, window};
    }

    // Twice in a row, so that the second launch overlaps the first.
    std::vector<std::byte> result(const Options& options) {
        const size_t pixel_bytes = result_.pitch * size_of(result_.type);
        std::vector<std::byte> bytes(result_.shape.pixels() * pixel_bytes);
        GraphProgram program({.device = device_, .options = options, .checks_hopper = false}, {{work_}, {work_}});
        device_.clear(result_.data, bytes.size());
        program.pack_parameters();
        program.run({0, 2});
        device_.download(bytes.data(), result_.data, bytes.size());
        for (size_t i = 0; i < bytes.size(); ++i)
            if (i % pixel_bytes >= result_.shape.channels * size_of(result_.type)) bytes[i] = {};  // padding
        return bytes;
    }

private:
    // Of 1, -1 and 0, whose sums are exact in any order. The padding is NaN, which TMA must leave out.
    View whole_numbers(Shape shape, Type type) {
        const uint16_t one = type == Type::f16 ? 0x3c00 : 0x3f80;  // an f32 is a bf16 with a lower half of zeros
        const size_t halves = size_of(type) / 2;
        const int pitch = round_up(shape.channels, 16);
        std::vector<uint16_t> bits(shape.pixels() * pitch * halves);
        for (size_t i = halves - 1; i < bits.size(); i += halves) {
            const std::array<int, 3> choices = {0, one, one | 0x8000};
            bits[i] = static_cast<int>(i / halves % pitch) < shape.channels ? choices[random_.below(3)] : 0x7fff;
        }
        memory_.push_back(device_.allocate(2 * bits.size()));
        device_.upload(memory_.back().get(), bits.data(), 2 * bits.size());
        return {memory_.back().get(), shape, pitch, type};
    }

    Device& device_;
    Random random_{1};
    std::vector<Memory> memory_;
    Work work_;
    View result_;
};

}  // namespace

bool passes_self_check(Device& device, const ProductShape& shape, const Tile& tile, Type type) {
    static std::mutex mutex;
    static std::map<std::tuple<Pass, Tile, int, Type>, bool> verdicts;
    const std::lock_guard lock(mutex);
    // Fewer than a box holds, and ending within 16 bytes if the product's do.
    const int channels =
        (tiling_of(shape, tile, device.card()).depth == 32 ? 24 : 40) - (shape.channels % 8 == 0 ? 0 : 3);
    const bool has_cluster = shape.pass != Pass::back_kernel;
    const Tile tried{tile.engine, tile.rows, tile.columns, has_cluster ? tile.split : 1};
    const std::tuple key(shape.pass, tried, channels, type);
    if (const auto known = verdicts.find(key); known != verdicts.end()) return known->second;

    Trial trial(device, shape.pass, channels, type);
    const std::vector<std::byte> expected = trial.result({.mma_sync_only = true});
    std::string fault;
    try {
        if (trial.result({.tile = tried}) != expected) fault = "its result differs";
    } catch (const Error& error) {
        fault = error.what();
    }
    if (!fault.empty())
        warn("the Hopper kernel ({}, {}) failed its check against mma.sync, which takes its place: {}",
             to_string(shape.pass), to_string(tried), fault);
    return verdicts[key] = fault.empty();
}

}  // namespace dusknet::cuda
