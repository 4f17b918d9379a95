#include "cuda/hopper/maps.h"

#include <cudaTypedefs.h>

#include <array>

#include "core/error.h"

namespace dusknet::cuda {
namespace {

// Through the runtime, so that the program starts where there is no driver.
template <class Function>
Function driver_function(const char* name) {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "looking up the driver");
    if (function == nullptr) fail("the NVIDIA driver has no {}; install a newer one", name);
    return reinterpret_cast<Function>(function);
}

void check_map(CUresult status) {
    if (status != CUDA_SUCCESS) fail("the NVIDIA driver refused a tensor map (error {})", static_cast<int>(status));
}

// TMA only moves the values, so one 16-bit type serves for both.
constexpr CUtensorMapDataType sixteen_bits = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;

CUtensorMapSwizzle swizzle_for(int line_values) {
    return line_values == 64 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_64B;
}

// Where the last window starts, from the map's last pixel.
int far_corner(const Axis& axis, int extent) { return axis.start(axis.count - 1) - (extent - 1); }

bool suits_tma(const Axis& axis, int extent) {
    const auto fits = [](int corner) { return corner >= -128 && corner < 128; };
    return axis.stride <= 8 && fits(axis.origin) && fits(far_corner(axis, extent)) &&
           (axis.size - 1) * axis.dilation < 255;
}

CUtensorMap windows_map(const Product& product, int pixels) {
    static const auto encode = driver_function<PFN_cuTensorMapEncodeIm2col_v12000>("cuTensorMapEncodeIm2col");
    const Shape& shape = product.gathered.shape;
    const auto wide = [](int value) { return static_cast<cuuint64_t>(value); };
    const cuuint64_t pixel_bytes = 2 * wide(product.gathered.pitch);
    const std::array sizes = {wide(shape.channels), wide(shape.width), wide(shape.height), wide(shape.batch)};
    const std::array strides = {pixel_bytes, pixel_bytes * shape.width, pixel_bytes * shape.area()};
    const std::array near = {product.x.origin, product.y.origin};
    const std::array far = {far_corner(product.x, shape.width), far_corner(product.y, shape.height)};
    const std::array steps = {1U, static_cast<unsigned>(product.x.stride), static_cast<unsigned>(product.y.stride), 1U};
    CUtensorMap map;
    check_map(encode(&map, sixteen_bits, 4, product.gathered.data, sizes.data(), strides.data(), near.data(),
                     far.data(), product.depth, pixels, steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                     swizzle_for(product.depth), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

struct Matrix {
    const void* data;
    int64_t channels, taps, lines, pitch;
};

CUtensorMap matrix_map(const Matrix& matrix, unsigned box_channels, unsigned box_lines) {
    static const auto encode = driver_function<PFN_cuTensorMapEncodeTiled_v12000>("cuTensorMapEncodeTiled");
    const auto wide = [](int64_t value) { return static_cast<cuuint64_t>(value); };
    const std::array sizes = {wide(matrix.channels), wide(matrix.taps), wide(matrix.lines)};
    const std::array strides = {wide(2 * matrix.pitch), wide(2 * matrix.pitch * matrix.taps)};
    const std::array box = {box_channels, 1U, box_lines}, steps = {1U, 1U, 1U};
    CUtensorMap map;
    check_map(encode(&map, sixteen_bits, 3, const_cast<void*>(matrix.data), sizes.data(), strides.data(), box.data(),
                     steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_for(box_channels),
                     CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

}  // namespace

bool suits_tma(const Product& product) {
    return suits_tma(product.x, product.gathered.shape.width) && suits_tma(product.y, product.gathered.shape.height);
}

TensorMaps make_maps(Pass pass, const Tile& tile, const Product& product) {
    if (pass == Pass::back_kernel) {
        const View& dy = product.dy;
        return {windows_map(product, 64),
                matrix_map({dy.data, dy.shape.channels, 1, dy.shape.pixels(), dy.pitch}, 64, 64)};
    }
    const KernelLayout& layout = product.layout;
    const int filters = layout.filters() + (product.gathered.shape.batch - 1) * product.section_filters;
    const Matrix weights{product.weights, layout.channels(), layout.taps, filters, layout.pitch()};
    return {windows_map(product, tile.rows),
            matrix_map(weights, product.depth, pass == Pass::forward ? tile.columns : 64)};
}

}  // namespace dusknet::cuda
