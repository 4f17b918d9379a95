// Renders a world of solids.
//
// Computes   math/scene; a thread is one pixel.
// Method     A block is a tile. Its threads test 256 solids' bounds against it at a time, and then all trace those that
//            touch it, in order.
// Checked    Against the CPU's renderer in tests/scene/renderer_test.cpp.
#include "cuda/runtime/launch.cuh"
#include "cuda/scene/kernels.h"

namespace dusknet::cuda {
namespace {

using namespace scene;

constexpr int tile = 16, threads = tile * tile;

DUSK_DEVICE int column() { return blockIdx.x * tile + threadIdx.x % tile; }
DUSK_DEVICE int row() { return blockIdx.y * tile + threadIdx.x / tile; }
DUSK_DEVICE bool in_image(const Optics& optics) { return column() < optics.width && row() < optics.height; }

DUSK_DEVICE bool touches_tile(pixels::Rect bounds) {
    const int left = blockIdx.x * tile, top = blockIdx.y * tile;
    return bounds.x < left + tile && bounds.x + bounds.width > left && bounds.y < top + tile &&
           bounds.y + bounds.height > top;
}

__global__ void trace_and_shade(RenderJob job) {
    __shared__ unsigned touching[threads / 32];
    const int x = column(), y = row();
    const Vector3 ray = ray_of(job.optics.camera, x, y);
    float nearest = no_hit;
    int shown = 0;
    for (int first = 0; first < job.solid_count; first += threads) {
        const int own = first + threadIdx.x;
        const unsigned votes = __ballot_sync(~0U, own < job.solid_count && touches_tile(job.solids[own].bounds));
        if (threadIdx.x % 32 == 0) touching[threadIdx.x / 32] = votes;
        __syncthreads();
        for (int warp = 0; warp < threads / 32; ++warp) {
            for (unsigned left = touching[warp]; left != 0; left &= left - 1) {
                const int index = first + 32 * warp + __ffs(left) - 1;
                const float depth = depth_of(job.solids[index], job.solids[index].form, ray);
                if (depth < nearest) nearest = depth, shown = index;
            }
        }
        __syncthreads();
    }
    if (!in_image(job.optics)) return;
    const Solid& solid = job.solids[shown];
    job.planes.store(x, y, radiance_of(solid, solid.form, job.optics.lighting, ray, nearest));
    job.people[y * job.optics.width + x] = solid.person;
}

__global__ void sense(RenderJob job) {
    const Optics& optics = job.optics;
    if (!in_image(optics)) return;
    const int x = column(), y = row();
    job.planes.measured.at(x, y) = measure(optics.depth, optics.camera, job.planes, x, y);
    store_colour(develop(optics.colour, optics.camera, job.planes, x, y), job.rgb + 3 * (y * optics.width + x));
}

__global__ void register_depth(RenderJob job) {
    const Optics& optics = job.optics;
    if (in_image(optics))
        job.depth[row() * optics.width + column()] =
            job.planes.measured.origin[registered(optics.depth, optics.camera, job.planes.measured, column(), row())];
}

}  // namespace

void render_world(const RenderJob& job, cudaStream_t stream) {
    const Launch tiles{dim3(divide_up(job.optics.width, tile), divide_up(job.optics.height, tile)), threads, stream};
    launch(trace_and_shade, tiles, job);
    launch(sense, tiles, job);
    launch(register_depth, tiles, job);
}

}  // namespace dusknet::cuda
