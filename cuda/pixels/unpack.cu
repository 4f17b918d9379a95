// Brings a caller's colour or depth into the layout that the fill and the strokes read.
//
// Computes   math/pixels/pixel_view.h; a thread is one pixel.
// Writes     All of `plain`.
// Checked    Against the CPU in tests/api/device_test.cpp.
#include "cuda/pixels/unpack.h"
#include "cuda/runtime/launch.cuh"

namespace dusknet::cuda {
namespace {

__global__ void unpack_pixels(const PixelView pixels, void* plain) {
    const int64_t index = thread_index();
    if (index >= int64_t{pixels.width} * pixels.height) return;
    const int x = int(index) % pixels.width, y = int(index) / pixels.width;
    if (pixels.type == PixelType::u8)
        copy_as_rgb(pixels.row<uint8_t>(y) + x * pixels.channels, pixels.channels, pixels.reversed,
                    static_cast<uint8_t*>(plain) + 3 * index);
    else
        static_cast<float*>(plain)[index] = metres_at(pixels, x, y);
}

}  // namespace

void unpack(const PixelView& pixels, void* plain, cudaStream_t stream) {
    launch(unpack_pixels, threads_for(int64_t{pixels.width} * pixels.height, stream), pixels, plain);
}

}  // namespace dusknet::cuda
