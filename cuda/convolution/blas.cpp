#include "cuda/convolution/blas.h"

#include <cublas_v2.h>
#include <dlfcn.h>

#include <algorithm>

#include "core/error.h"
#include "cuda/steps/direct.h"

namespace dusknet::cuda {
namespace {

// Row-major, one for each group.
struct Matrices {
    float* data;
    int pitch;
    int group_stride;
    bool is_transposed = false;

    Matrices transposed() const { return {data, pitch, group_stride, true}; }
};

struct Sizes {
    int rows, columns, depth, groups;
};

// Loaded on first use: it is hundreds of megabytes, and the 16-bit paths do without it.
template <class Function>
Function* blas_function(const char* name) {
    static const std::string file = fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR);
    void* library = dlopen(file.c_str(), RTLD_LAZY);
    if (library == nullptr)
        fail("fp32 on the GPU needs cuBLAS ({}); put it on LD_LIBRARY_PATH, or use -nogpu", dlerror());
    return reinterpret_cast<Function*>(dlsym(library, name));
}

#define DUSK_BLAS(name) blas_function<decltype(name)>(#name)

void check_blas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) fail("cuBLAS failed: {}", DUSK_BLAS(cublasGetStatusString)(status));
}

}  // namespace

class Blas {
public:
    static constexpr size_t workspace_bytes = size_t{8} << 20;

    Blas() {
        check_blas(DUSK_BLAS(cublasCreate_v2)(&handle_));
        check_blas(DUSK_BLAS(cublasSetMathMode)(handle_, CUBLAS_DEFAULT_MATH));  // which has no TF32
    }
    Blas(const Blas&) = delete;
    Blas& operator=(const Blas&) = delete;
    ~Blas() { destroy_(handle_); }

    // With a workspace for each lane, the bits do not depend on what runs beside it.
    void use(cudaStream_t stream, void* workspace) {
        check_blas(DUSK_BLAS(cublasSetStream_v2)(handle_, stream));
        check_blas(DUSK_BLAS(cublasSetWorkspace_v2)(handle_, workspace, workspace_bytes));
    }

    // c = a * b + keep * c. cuBLAS is column-major, so it is asked for the transpose.
    void multiply(const Sizes& sizes, const Matrices& a, const Matrices& b, const Matrices& c, float keep) {
        const auto operation = [](const Matrices& m) { return m.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
        const float one = 1;
        check_blas(DUSK_BLAS(cublasSgemmStridedBatched)(
            handle_, operation(b), operation(a), sizes.columns, sizes.rows, sizes.depth, &one, b.data, b.pitch,
            b.group_stride, a.data, a.pitch, a.group_stride, &keep, c.data, c.pitch, c.group_stride, sizes.groups));
    }

private:
    cublasHandle_t handle_ = nullptr;
    decltype(cublasDestroy_v2)* destroy_ = DUSK_BLAS(cublasDestroy_v2);
};

namespace {

// Some of the batch's images, with the matrices of their convolution.
struct Part {
    View x;
    Shape output;
    int pixels, filters, length, groups;  // filters and a window's length are a group's
    Matrices windows, y, kernel;
};

// Calls work(blas, part) for as many images at a time as keep the im2col matrix within bounds.
template <class Work>
void each_part(Queue& queue, const View& x, const View& kernel, const View& y, const Window& window, int groups,
               Work work) {
    constexpr int64_t most_values = 16 << 20;
    const int length = window.taps() * x.shape.channels / groups, filters = y.shape.channels / groups;
    const int64_t image_values = window.is_pointwise() ? 0 : int64_t{y.shape.area()} * length * groups;
    const int images = std::clamp<int64_t>(most_values / std::max<int64_t>(image_values, 1), 1, x.shape.batch);
    auto* matrix = queue.take<float>(images * image_values);
    auto* workspace = queue.take<std::byte>(Blas::workspace_bytes);
    queue.description = window.is_pointwise() ? "cuBLAS" : "im2col, cuBLAS";
    if (!queue.resources.blas) queue.resources.blas = std::make_shared<Blas>();
    if (queue.is_rehearsal()) return;

    queue.resources.blas->use(queue.stream, workspace);
    for (int first = 0; first < x.shape.batch; first += images) {
        Part part{.x = x, .output = y.shape, .filters = filters, .length = length, .groups = groups};
        part.x.data = x.at<float>(int64_t{first} * x.shape.area());
        part.x.shape.batch = part.output.batch = std::min(images, x.shape.batch - first);
        part.pixels = static_cast<int>(part.output.pixels());
        part.windows = window.is_pointwise() ? Matrices{part.x.at<float>(), x.pitch, length}
                                             : Matrices{matrix, length * groups, length};
        part.y = {y.at<float>(int64_t{first} * y.shape.area()), y.pitch, filters};
        part.kernel = {kernel.at<float>(), length, filters * length};
        work(*queue.resources.blas, part);
    }
}

void gather(Queue& queue, const Window& window, const Part& part) {
    if (!window.is_pointwise()) gather_windows(queue, part.x, window, part.groups, part.output, part.windows.data);
}

}  // namespace

void convolve_with_blas(Queue& queue, const step::Convolve& step) {
    each_part(queue, step.x, step.kernel, step.y, step.window, step.groups, [&](Blas& blas, const Part& part) {
        gather(queue, step.window, part);
        blas.multiply({part.pixels, part.filters, part.length, part.groups}, part.windows, part.kernel.transposed(),
                      part.y, 0);
    });
}

void convolve_with_blas(Queue& queue, const step::ConvolveBackData& step) {
    each_part(queue, step.dx, step.kernel, step.dy, step.window, step.groups, [&](Blas& blas, const Part& part) {
        blas.multiply({part.pixels, part.length, part.filters, part.groups}, part.y, part.kernel, part.windows, 0);
        if (!step.window.is_pointwise())
            scatter_windows(queue, part.windows.data, step.window, part.groups, part.output, part.x);
    });
}

void convolve_with_blas(Queue& queue, const step::ConvolveBackKernel& step) {
    each_part(queue, step.x, step.dkernel, step.dy, step.window, step.groups, [&](Blas& blas, const Part& part) {
        gather(queue, step.window, part);
        blas.multiply({part.filters, part.length, part.pixels, part.groups}, part.y.transposed(), part.windows,
                      part.kernel, 1);
    });
}

}  // namespace dusknet::cuda
