#include "io/image_file.h"

#include <stb/stb_image_write.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/image_probe.h"
#include "io/raster.h"

namespace dusknet {
namespace {

// Drops alpha, repeats grey if three channels are wanted, and passes each sample through `convert`.
template <class T, class Convert>
Image<T> convert_samples(const Raster& raster, int channels, Convert convert) {
    return std::visit(
        [&](const auto& stored) {
            Image<T> image(stored.width, stored.height, channels);
            const int step = stored.channels >= 3 ? 1 : 0;
            for (size_t i = 0; i < size_t(image.width) * image.height; ++i)
                for (int c = 0; c < channels; ++c)
                    image.pixels[i * channels + c] = convert(stored.pixels[i * stored.channels + c * step]);
            return image;
        },
        raster.samples);
}

// Floats have no range of their own, so anything beyond 0..1 would have to be guessed at.
void check_float_range(const Raster& raster, const Path& path) {
    if (raster.whole_numbers) return;
    for (const float value : std::get<Image<float>>(raster.samples).pixels) {
        if (std::isfinite(value) && (value < -0.01F || value > 1.01F))
            fail("{}: holds the value {:g}, but a picture in floats runs from 0 to 1; is it a depth map?",
                 path.string(), value);
    }
}

float unit_range(float value) { return value > 0 ? std::min(value, 1.F) : 0; }  // NaN becomes 0

}  // namespace

ColourImage read_colour(const Path& path) { return to_colour(read_raster(path), path); }

ColourImage to_colour(Raster raster, const Path& path) {
    if (raster.is_eight_bit() && raster.channels() == 3 && raster.full_range == 255)
        return std::get<ColourImage>(std::move(raster.samples));
    check_float_range(raster, path);
    // 256 equal bins, which leaves 8 bits as they are and keeps the high byte of 16, as Darknet does.
    const float to_unit = 1 / (raster.full_range == UINT16_MAX ? 65536 : raster.full_range);
    return convert_samples<uint8_t>(raster, 3, [&](float value) {
        return static_cast<uint8_t>(std::min(256 * unit_range(value * to_unit), 255.F));
    });
}

Image<float> to_intensities(const Raster& raster, const Path& path) {
    check_float_range(raster, path);
    return convert_samples<float>(raster, raster.channels() >= 3 ? 3 : 1,
                                  [&](float value) { return unit_range(value / raster.full_range); });
}

void write_image(const Path& path, const Image<uint8_t>& image) {
    if (picture_format(path) == PictureFormat::png) return write_png(path, image);
    std::string bytes;
    const auto append = [](void* text, void* data, int count) {
        static_cast<std::string*>(text)->append(static_cast<const char*>(data), count);
    };
    constexpr int quality = 90, longest_side = 65535;
    if (std::max(image.width, image.height) > longest_side ||
        stbi_write_jpg_to_func(append, &bytes, image.width, image.height, image.channels, image.pixels.data(),
                               quality) == 0)
        fail("{}: a JPEG cannot hold {}x{} pixels; use .png", path.string(), image.width, image.height);
    write_file(path, bytes);
}

bool has_image_extension(const Path& path) {
    constexpr std::string_view known[] = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp",
                                          ".pgm", ".ppm",  ".pnm", ".pfm", ".npy"};
    return std::ranges::count(known, lower_case(path.extension().string())) > 0;
}

}  // namespace dusknet
