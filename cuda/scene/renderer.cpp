#include "cuda/scene/renderer.h"

#include <mutex>

#include "cuda/runtime/device.h"
#include "cuda/scene/kernels.h"

namespace dusknet::cuda {
namespace {

// It has a stream of its own, since the threads that make samples call it while the network runs.
class GpuRenderer final : public Renderer {
public:
    explicit GpuRenderer(int device_index) : device_(device_index) {}

    Shot render(const World& world) override {
        const Optics& optics = world.optics;
        Shot shot(optics.width, optics.height);
        const size_t pixels = shot.depth.pixels.size(), floats = scene::Planes::count * optics.plane_floats();

        const std::lock_guard lock(mutex_);
        auto* solids = room_in<scene::Solid>(solids_, world.solids.size());
        auto* planes = room_in<float>(planes_, floats);
        const RenderJob job{optics,
                            solids,
                            int(world.solids.size()),
                            optics.planes_in(planes),
                            room_in<uint8_t>(rgb_, 3 * pixels),
                            room_in<uint8_t>(people_, pixels),
                            room_in<float>(depth_, pixels)};
        device_.upload(solids, world.solids.data(), world.solids.size() * sizeof(scene::Solid));
        device_.clear(planes, floats * sizeof(float));
        render_world(job, device_.stream());
        device_.download(shot.colour.pixels.data(), job.rgb, 3 * pixels);
        device_.download(shot.people.pixels.data(), job.people, pixels);
        device_.download(shot.depth.pixels.data(), job.depth, pixels * sizeof(float));
        return shot;
    }

private:
    struct Buffer {
        Memory memory;
        size_t bytes = 0;
    };

    // Worlds differ in size, and allocating stalls the whole device, so a buffer grows with room to spare.
    template <class T>
    T* room_in(Buffer& buffer, size_t count) {
        if (const size_t bytes = count * sizeof(T); bytes > buffer.bytes)
            buffer = {device_.allocate(2 * bytes), 2 * bytes};
        return as<T>(buffer.memory);
    }

    std::mutex mutex_;
    Device device_;
    Buffer solids_, planes_, rgb_, people_, depth_;
};

}  // namespace

std::unique_ptr<Renderer> make_renderer(int device_index) { return std::make_unique<GpuRenderer>(device_index); }

}  // namespace dusknet::cuda
