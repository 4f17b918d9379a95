#include "io/raster.h"

#include <fmt/format.h>
#include <libexif/exif-data.h>
#include <stb/stb_image.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <memory>

#include "core/error.h"
#include "io/npy.h"

namespace dusknet {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view exif_mark = "Exif\0\0"sv;

Raster decode_with_stb(std::string_view bytes, const Path& path, bool as_grey = false) {
    const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
    const int size = static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX));
    int width = 0, height = 0, channels = 0;
    if (stbi_info_from_memory(data, size, &width, &height, &channels) != 0)
        check_image_size(path, width, std::abs(int64_t{height}));  // a top-down BMP has a negative height
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load_from_memory(data, size, &width, &height, &channels, as_grey ? 1 : 0), stbi_image_free);
    if (!pixels) fail("{}: the image is damaged ({})", path.string(), stbi_failure_reason());
    Image<uint8_t> image(width, height, as_grey ? 1 : channels);
    std::copy_n(pixels.get(), image.pixels.size(), image.pixels.begin());
    return {std::move(image)};
}

[[noreturn]] void reject_short_file(const Path& path) {
    fail("{}: the image is truncated; copy the file again", path.string());
}

// stb_image invents the missing part of a short file, so the end marker is looked for here.
Raster decode_jpeg(std::string_view bytes, const Path& path, bool as_grey) {
    const auto byte = [&](size_t i) -> size_t { return static_cast<uint8_t>(bytes[i]); };
    constexpr size_t start_of_scan = 0xDA, exif_segment = 0xE1;
    int orientation = 1;
    size_t at = 2;
    while (at + 4 <= bytes.size() && !(byte(at) == 0xFF && byte(at + 1) == start_of_scan)) {
        if (byte(at) != 0xFF || byte(at + 1) == 0xFF) {  // padding
            ++at;
            continue;
        }
        const size_t length = byte(at + 2) << 8 | byte(at + 3);
        const std::string_view contents = bytes.substr(at + 4, length - 2);
        if (byte(at + 1) == exif_segment && contents.starts_with(exif_mark))
            orientation = exif_orientation(contents.substr(exif_mark.size()));
        at += 2 + length;
    }
    if (bytes.find("\xFF\xD9", at) == std::string_view::npos) reject_short_file(path);
    Raster raster = decode_with_stb(bytes, path, as_grey);
    raster.orientation = orientation;
    return raster;
}

Raster decode_bmp(std::string_view bytes, const Path& path) {
    uint32_t stated_size = 0;
    bytes.substr(2).copy(reinterpret_cast<char*>(&stated_size), sizeof stated_size);
    if (bytes.size() < stated_size) reject_short_file(path);
    return decode_with_stb(bytes, path);
}

// Height by width, with channels last or first. Axes of length 1, such as a batch, do not count.
Raster decode_npy(std::string_view bytes, const Path& path) {
    NpyArray array = parse_npy(bytes, path.string());
    std::vector<int64_t> shape = array.shape;
    while (shape.size() > 2 && shape.front() == 1) shape.erase(shape.begin());
    if (shape.size() == 2) shape.push_back(1);
    const bool channels_first = shape.size() == 3 && shape[2] > 4;
    if (channels_first) std::rotate(shape.begin(), shape.begin() + 1, shape.end());
    if (shape.size() != 3 || shape[2] < 1 || shape[2] > 4)
        fail("{}: the array's shape is ({}), where an image's is (height, width) with up to 4 channels", path.string(),
             fmt::join(array.shape, ", "));
    check_image_size(path, shape[1], shape[0]);

    const auto held_as = [&]<class T>(T) {
        Image<T> image(shape[1], shape[0], shape[2]);
        const size_t area = shape[0] * shape[1], channels = shape[2];
        for (size_t i = 0; i < area; ++i)
            for (size_t c = 0; c < channels; ++c)
                image.pixels[i * channels + c] =
                    static_cast<T>(array.values[channels_first ? c * area + i : i * channels + c]);
        return image;
    };
    if (!array.is_integer) return {held_as(0.F), 1, false};
    const float full_range = std::exp2(static_cast<float>(array.bits)) - 1;
    if (array.bits > 16 || std::ranges::min(array.values) < 0) return {held_as(0.F), full_range};
    return array.bits == 8 ? Raster{held_as(uint8_t{})} : Raster{held_as(uint16_t{}), full_range};
}

Raster decode(const Path& path, bool jpeg_as_grey) {
    const std::string bytes = read_file(path);
    if (bytes.empty()) fail("{}: the file is empty", path.string());
    if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes, path, jpeg_as_grey);
    if (bytes.starts_with("\x89PNG")) return decode_png(bytes, path);
    if (bytes.starts_with("\x93NUMPY")) return decode_npy(bytes, path);
    if (bytes.starts_with("BM")) return decode_bmp(bytes, path);
    for (const std::string_view mark : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})
        if (bytes.starts_with(mark)) return decode_tiff(path);
    for (const std::string_view mark : {"P2", "P3", "P5", "P6", "Pf", "PF"})
        if (bytes.starts_with(mark)) return decode_netpbm(bytes, path);
    fail("{}: is not a JPEG, PNG, TIFF, BMP, PGM, PPM, PFM or .npy image; check the name, or convert it to PNG",
         path.string());
}

template <class T>
Image<T> upright(const Image<T>& stored, int orientation) {
    const bool transposed = orientation >= 5;
    const bool mirror_x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    const bool mirror_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    Image<T> image(transposed ? stored.height : stored.width, transposed ? stored.width : stored.height,
                   stored.channels);
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const int column = transposed ? y : x, row = transposed ? x : y;
            std::copy_n(
                stored.at(mirror_x ? stored.width - 1 - column : column, mirror_y ? stored.height - 1 - row : row),
                image.channels, image.at(x, y));
        }
    }
    return image;
}

}  // namespace

void check_image_size(const Path& path, int64_t width, int64_t height) {
    if (width < 1 || height < 1) fail("{}: the image is damaged (its size is {}x{})", path.string(), width, height);
    if (width > max_image_pixels / height)
        fail("{}: {}x{} is over the limit of {} million pixels; scale the image down", path.string(), width, height,
             max_image_pixels / 1'000'000);
}

int exif_orientation(std::string_view tiff_block) {
    const std::string block = std::string(exif_mark).append(tiff_block);
    const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()), exif_data_unref);
    const ExifEntry* entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || entry->size < 2) return 1;
    return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

// JPEG can leave a level or two between the channels of a grey picture.
bool is_grey(const Raster& raster) {
    if (raster.channels() < 3) return true;
    const float tolerance = raster.is_eight_bit() ? 2 : 0;
    return std::visit(
        [&](const auto& image) {
            for (size_t i = 0; i < image.pixels.size(); i += image.channels) {
                const float red = image.pixels[i], green = image.pixels[i + 1], blue = image.pixels[i + 2];
                if (std::abs(red - green) > tolerance || std::abs(blue - green) > tolerance) return false;
            }
            return true;
        },
        raster.samples);
}

Raster read_raster(const Path& path, bool jpeg_as_grey) {
    Raster raster = decode(path, jpeg_as_grey);
    if (raster.orientation >= 2 && raster.orientation <= 8)
        std::visit([&](auto& image) { image = upright(image, raster.orientation); }, raster.samples);
    return raster;
}

}  // namespace dusknet
