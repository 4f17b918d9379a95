// PNG goes through libpng, which checks every chunk's checksum and writes 16 bits; stb_image does neither.
#include <png.h>

#include <bit>

#include "core/error.h"
#include "io/image_file.h"
#include "io/raster.h"

namespace dusknet {
namespace {

// libpng's errors leave as exceptions, and this frees its state on the way.
class Codec {
public:
    enum class Job : uint8_t { read, write };

    Codec(Job job, const Path& path) : job_(job), path_(path) {
        const auto create = job == Job::read ? png_create_read_struct : png_create_write_struct;
        png = create(PNG_LIBPNG_VER_STRING, this, refuse, [](png_structp, png_const_charp) {});
        info = png_create_info_struct(png);
        if (info == nullptr) throw std::bad_alloc();
    }
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    ~Codec() {
        job_ == Job::read ? png_destroy_read_struct(&png, &info, nullptr) : png_destroy_write_struct(&png, &info);
    }

    png_structp png;
    png_infop info;

private:
    static void refuse(png_structp png, png_const_charp reason) {
        const auto& codec = *static_cast<const Codec*>(png_get_error_ptr(png));
        fail("{}: {} ({})", codec.path_.string(), codec.job_ == Job::read ? "the image is damaged" : "cannot write it",
             reason);
    }

    Job job_;
    const Path& path_;
};

void use_host_byte_order(png_structp png) {
    if (std::endian::native == std::endian::little) png_set_swap(png);
}

template <class T>
Image<T> read_rows(const Codec& codec, int width, int height) {
    Image<T> image(width, height, png_get_channels(codec.png, codec.info));
    std::vector<png_bytep> rows(height);
    for (int y = 0; y < height; ++y) rows[y] = reinterpret_cast<png_bytep>(image.at(0, y));
    png_read_image(codec.png, rows.data());
    png_read_end(codec.png, codec.info);
    return image;
}

template <class T>
void write_rows(const Path& path, const Image<T>& image) {
    constexpr int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    const Codec codec(Codec::Job::write, path);
    std::string bytes;
    const auto append = [](png_structp png, png_bytep data, size_t count) {
        static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(data), count);
    };
    png_set_write_fn(codec.png, &bytes, append, [](png_structp) {});
    png_set_IHDR(codec.png, codec.info, image.width, image.height, 8 * sizeof(T), colour_types[image.channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(codec.png, 0, PNG_FILTER_UP);  // noisy sensor data gains little from slower settings
    png_set_compression_level(codec.png, 2);
    png_write_info(codec.png, codec.info);
    use_host_byte_order(codec.png);
    for (int y = 0; y < image.height; ++y) png_write_row(codec.png, reinterpret_cast<png_const_bytep>(image.at(0, y)));
    png_write_end(codec.png, nullptr);
    write_file(path, bytes);
}

}  // namespace

Raster decode_png(std::string_view bytes, const Path& path) {
    const Codec codec(Codec::Job::read, path);
    png_set_read_fn(codec.png, &bytes, [](png_structp png, png_bytep data, size_t count) {
        auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
        if (rest.size() < count) png_error(png, "the file is truncated");
        rest.remove_prefix(rest.copy(reinterpret_cast<char*>(data), count));
    });
    png_set_user_limits(codec.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // our own limit has the clearer message
    png_set_option(codec.png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);      // the chunks' own checksums cover the same bytes
    png_read_info(codec.png, codec.info);
    const int width = png_get_image_width(codec.png, codec.info), height = png_get_image_height(codec.png, codec.info);
    check_image_size(path, width, height);
    constexpr size_t best_compression = 1032;  // deflate's limit: a lying header must not cost a gigabyte
    if (png_get_rowbytes(codec.png, codec.info) * height / best_compression > bytes.size())
        png_error(codec.png, "the file is truncated");
    png_set_expand(codec.png);
    use_host_byte_order(codec.png);
    png_set_interlace_handling(codec.png);
    png_read_update_info(codec.png, codec.info);

    Raster raster = png_get_bit_depth(codec.png, codec.info) == 16
                        ? Raster{read_rows<uint16_t>(codec, width, height), 65535}
                        : Raster{read_rows<uint8_t>(codec, width, height)};
    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    if (png_get_eXIf_1(codec.png, codec.info, &exif_size, &exif) != 0)
        raster.orientation = exif_orientation({reinterpret_cast<const char*>(exif), exif_size});
    return raster;
}

void write_png(const Path& path, const Image<uint8_t>& image) { write_rows(path, image); }
void write_png(const Path& path, const Image<uint16_t>& image) { write_rows(path, image); }

}  // namespace dusknet
