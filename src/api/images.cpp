#include "api/images.h"

#include <cmath>
#include <variant>

#include "api/boundary.h"
#include "io/image_file.h"
#include "io/raster.h"

namespace dusknet::api {
namespace {

constexpr int longest_side = 1 << 16;
constexpr int64_t longest_stride = int64_t{1} << 31;

struct OwnedImage : dusknet_image {
    decltype(Raster::samples) samples;
};

template <class T>
dusknet_image* owned(Image<T> image, dusknet_format format) {
    const PixelView view = view_of(image);
    return new OwnedImage{{view.data, view.width, view.height, format, 0, view.stride}, std::move(image)};
}

PixelView colour_view(const dusknet_image& image, const char* name) {
    const PixelView view = checked_view(image, name);
    if (!view.empty() && view.type != PixelType::u8)
        fail("{}: has one 16-bit or float channel, where 8-bit colour or grey is needed; is it the depth?", name);
    return view;
}

PixelView map_view(const dusknet_image& image, const char* name) {
    const PixelView view = checked_view(image, name);
    if (!view.empty() && view.type == PixelType::u8)
        fail("{}: has 8-bit pixels, where one channel of 16-bit integers or 32-bit floats is needed", name);
    return view;
}

std::optional<Camera> checked_camera(const dusknet_camera& camera) {
    const auto [fx, fy, cx, cy] = camera;
    if (fx == 0 && fy == 0 && cx == 0 && cy == 0) return {};
    if (!(fx > 0 && fy > 0 && std::isfinite(fx + fy + cx + cy)))
        fail("camera: needs finite numbers, and focal lengths above 0, but is {:g},{:g},{:g},{:g}", fx, fy, cx, cy);
    return Camera{fx, fy, cx, cy};
}

}  // namespace

PixelView checked_view(const dusknet_image& image, const char* name) {
    const auto [data, width, height, format, on_device, stride] = image;
    if (data == nullptr && width == 0 && height == 0) return {};
    if (width < 1 || height < 1 || std::max(width, height) > longest_side || int64_t{width} * height > max_image_pixels)
        fail("{}: is {}x{}, but an image has sides of 1 to {} and at most {} pixels", name, width, height, longest_side,
             max_image_pixels);
    if (data == nullptr) fail("{}: its data is a null pointer", name);
    if (format < DUSKNET_RGB || format > DUSKNET_FLOAT32)
        fail("{}: its format is {}, which is not a dusknet_format such as DUSKNET_RGB", name, format);

    PixelView view{.data = data,
                   .width = width,
                   .height = height,
                   .channels = format <= DUSKNET_BGR    ? 3
                               : format <= DUSKNET_BGRA ? 4
                                                        : 1,
                   .type = format == DUSKNET_FLOAT32  ? PixelType::f32
                           : format == DUSKNET_UINT16 ? PixelType::u16
                                                      : PixelType::u8,
                   .reversed = format == DUSKNET_BGR || format == DUSKNET_BGRA,
                   .on_device = on_device != 0};
    view.stride = stride != 0 ? stride : view.row_bytes();
    if (view.stride <= -longest_stride || view.stride >= longest_stride || std::abs(view.stride) < view.row_bytes())
        fail("{}: its stride is {}, but a row has {} bytes; the stride counts bytes from one row to the next", name,
             stride, view.row_bytes());
    if (view.stride % view.sample_bytes() != 0 || reinterpret_cast<uintptr_t>(data) % view.sample_bytes() != 0)
        fail("{}: its address and its stride must be multiples of {}, the size of a value", name, view.sample_bytes());
    return view;
}

Capture checked_capture(const dusknet_frame& frame) {
    if (!(frame.depth_scale >= 0 && std::isfinite(frame.depth_scale)))
        fail("depth_scale: is {:g}, but it counts units a metre, such as 1000 for millimetres", frame.depth_scale);
    return {.colour = colour_view(frame.colour, "colour"),
            .depth = map_view(frame.depth, "depth"),
            .disparity = map_view(frame.disparity, "disparity"),
            .right = colour_view(frame.right, "right"),
            .image = checked_view(frame.image, "image"),
            .camera = checked_camera(frame.camera),
            .depth_scale = frame.depth_scale > 0 ? std::optional(frame.depth_scale) : std::nullopt};
}

dusknet_image* image_for_caller(ColourImage image) { return owned(std::move(image), DUSKNET_RGB); }
dusknet_image* image_for_caller(Image<float> image) { return owned(std::move(image), DUSKNET_FLOAT32); }

}  // namespace dusknet::api

using namespace dusknet;
using namespace dusknet::api;

dusknet_status dusknet_read_image(const char* path, dusknet_image** image) {
    return guarded([&] {
        dusknet_image*& made = output(image, "image");
        Raster raster = read_raster(required(path, "path"));
        if (raster.is_eight_bit() || raster.channels() > 1)
            made = image_for_caller(to_colour(std::move(raster), path));
        else if (auto* integers = std::get_if<Image<uint16_t>>(&raster.samples))
            made = owned(std::move(*integers), DUSKNET_UINT16);
        else
            made = image_for_caller(std::get<Image<float>>(std::move(raster.samples)));
    });
}

void dusknet_free_image(dusknet_image* image) { delete static_cast<OwnedImage*>(image); }
