#include "cuda/backend.h"

#include "core/error.h"
#include "cuda/boxes.h"
#include "cuda/convolution/sweep.h"
#include "cuda/nccl.h"
#include "cuda/pixels/encoder.h"
#include "cuda/program.h"
#include "cuda/scene/renderer.h"
#include "cuda/stereo/matcher.h"

namespace dusknet::cuda {
namespace {

// CUDA 13's drivers still list cards older than Turing, but its compiler makes no code for them.
bool is_too_old(int device) {
    const auto attribute = [&](cudaDeviceAttr which) {
        int value = 0;
        check(cudaDeviceGetAttribute(&value, which, device), "describing itself");
        return value;
    };
    return 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor) < 75;
}

class GpuBackend final : public Backend {
public:
    explicit GpuBackend(const Options& options) : options_(options), device_(options.device) {
        const Card& card = device_.card();
        if (is_too_old(options.device))
            fail("GPU {} ({}) is older than Turing; choose another with -i", options.device, card.name);
        if (!card.has_tensor_cores() && options.precision.value_or(Type::f32) != Type::f32)
            fail("{} is older than Ampere, so it runs in fp32 only; leave out -precision", card.name);
        traits_.name = fmt::format("GPU {} ({})", options.device, card.name);
        traits_.inference_type = options.precision.value_or(card.has_tensor_cores() ? Type::f16 : Type::f32);
        traits_.training_type = options.precision.value_or(card.has_tensor_cores() ? Type::bf16 : Type::f32);
        traits_.channel_alignment = 8;
        traits_.lanes = 6;
        traits_.preferred_batch = 8;
        traits_.fusions = Fusions::all();
    }

    Resources resources() { return {device_, options_}; }

    const Traits& traits() const override { return traits_; }

    // From the card's top clocks and the rates that NVIDIA publishes for each architecture, with f32 sums.
    Ceilings ceilings(Type type) override {
        const Card& card = device_.card();
        const int products = type == Type::f32 ? card.f32_products_per_cycle() : card.tensor_products_per_cycle();
        const double bus_bytes = device_.attribute(cudaDevAttrGlobalMemoryBusWidth) / 8.0;
        return {2e3 * device_.attribute(cudaDevAttrClockRate) * card.multiprocessors * products,
                2e3 * device_.attribute(cudaDevAttrMemoryClockRate) * bus_bytes};
    }

    Memory allocate(size_t bytes) override { return device_.allocate(bytes); }
    size_t peak_bytes() const override { return device_.peak_bytes(); }
    void clear(void* device, size_t bytes) override { device_.clear(device, bytes); }
    void upload(void* device, const void* host, size_t bytes) override { device_.upload(device, host, bytes); }
    void download(void* host, const void* device, size_t bytes) override { device_.download(host, device, bytes); }

    std::unique_ptr<Program> compile(std::vector<Step> steps) override {
        return std::make_unique<GraphProgram>(resources(), std::move(steps));
    }

    std::unique_ptr<Encoder> make_encoder(std::vector<NetworkInput> inputs) override {
        return cuda::make_encoder(device_, std::move(inputs));
    }

    std::unique_ptr<BoxFinder> make_box_finder(std::vector<HeadOutput> heads) override {
        return cuda::make_box_finder(device_, heads);
    }

    std::unique_ptr<GradientSum> make_gradient_sum(Group& group) override {
        return cuda::make_gradient_sum(device_, group);
    }
    std::unique_ptr<StereoMatcher> make_stereo_matcher() override { return cuda::make_stereo_matcher(device_.index()); }
    std::unique_ptr<Renderer> make_renderer() override { return cuda::make_renderer(device_.index()); }

    double milliseconds(const std::function<void()>& work) override { return device_.milliseconds(work); }

private:
    Options options_;
    Device device_;
    Traits traits_;
};

}  // namespace

std::optional<std::string> unavailable() {
    int driver = 0, count = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver";
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) return cudaGetErrorString(status);
    for (int device = 0; device < count; ++device)
        if (!is_too_old(device)) return {};
    return "no card is as new as Turing";
}

std::unique_ptr<Backend> open(const Options& options) {
    if (const auto reason = unavailable()) fail("no GPU can be used: {}", *reason);
    return std::make_unique<GpuBackend>(options);
}

std::string sweep_tiles(Backend& backend, const std::vector<Step>& steps, int runs) {
    auto* gpu = dynamic_cast<GpuBackend*>(&backend);
    if (gpu == nullptr) fail("only a GPU has tiles to sweep, and this is the {}", backend.traits().name);
    return sweep_tiles(gpu->resources(), steps, runs);
}

}  // namespace dusknet::cuda
