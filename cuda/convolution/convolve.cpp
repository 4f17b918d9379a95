// Sends each convolution step to its kernels. What the depthwise and f32 ones cannot fuse follows as steps of its own.
#include "cuda/convolution/blas.h"
#include "cuda/convolution/tensor_cores.h"
#include "cuda/steps/direct.h"
#include "cuda/steps/steps.h"

namespace dusknet::cuda {
namespace {

enum class Route : uint8_t { tensor_cores, depthwise, blas };

Route choose_route(Queue& queue, const View& x, const View& y, int groups, const Window& window) {
    if (!is_depthwise(x, y, groups, window)) return x.type == Type::f32 ? Route::blas : Route::tensor_cores;
    queue.description = "depthwise";
    return Route::depthwise;
}

}  // namespace

void enqueue(Queue& queue, const step::Convolve& step) {
    const Route route = choose_route(queue, step.x, step.y, step.groups, step.window);
    if (route == Route::tensor_cores) return convolve_on_tensor_cores(queue, step);

    step::Convolve plain = step;
    if (step.gate) {
        plain.x = queue.take_map(step.x.shape, step.x.type);
        enqueue(queue, step::Scale{step.x, step.gate, plain.x});
    }
    if (const Shape& out = step.y.shape; step.upsample > 1)
        plain.y = queue.take_map({out.batch, out.height / step.upsample, out.width / step.upsample, out.channels},
                                 step.y.type);
    if (route == Route::depthwise) {
        convolve_depthwise(queue, plain);
    } else {
        convolve_with_blas(queue, plain);
        if (step.bias || step.norm || step.residual || !step.activation.is_linear())
            enqueue(queue, step::Normalize{plain.y, plain.y, step.norm, step.activation, step.residual}, step.bias);
    }
    if (step.upsample > 1) enqueue(queue, step::Upsample{plain.y, step.y, step.upsample});
    if (step.means) enqueue(queue, step::Average{plain.y, step.means});
    if (step.moments.x) enqueue(queue, step.moments);
}

void enqueue(Queue& queue, const step::ConvolveBackData& step) {
    const Route route = choose_route(queue, step.dx, step.dy, step.groups, step.window);
    if (route == Route::tensor_cores) return convolve_on_tensor_cores(queue, step);

    if (route == Route::depthwise) {
        convolve_depthwise(queue, step);
    } else {
        convolve_with_blas(queue, step);
        if (step.addend) enqueue(queue, step::Sum{step.dx, step.addend, step.dx});
    }
    if (step.sums.x) enqueue(queue, step.sums);
}

void enqueue(Queue& queue, const step::ConvolveBackKernel& step) {
    switch (choose_route(queue, step.x, step.dy, step.groups, step.window)) {
        case Route::tensor_cores: return convolve_on_tensor_cores(queue, step);
        case Route::depthwise: return convolve_depthwise(queue, step);
        case Route::blas: return convolve_with_blas(queue, step);
    }
}

}  // namespace dusknet::cuda
