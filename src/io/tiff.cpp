#include <tiffio.h>

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "io/raster.h"

namespace dusknet {
namespace {

template <class T>
T field(TIFF* file, uint32_t tag) {
    T value{};
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

struct Page {
    TIFF* file;
    const Path& path;
    uint32_t width, height;
    int channels;

    [[noreturn]] void damaged() const { fail("{}: the TIFF image is truncated or damaged", path.string()); }
};

// A strip is read as a tile of the image's width.
template <class Stored, class Held>
Image<Held> read_samples(const Page& page) {
    const bool tiled = TIFFIsTiled(page.file) != 0;
    const uint32_t tile_width = tiled ? field<uint32_t>(page.file, TIFFTAG_TILEWIDTH) : page.width;
    const uint32_t tile_height = tiled ? field<uint32_t>(page.file, TIFFTAG_TILELENGTH)
                                       : std::min(field<uint32_t>(page.file, TIFFTAG_ROWSPERSTRIP), page.height);
    check_image_size(page.path, tile_width, tile_height);
    const int planes = field<uint16_t>(page.file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? page.channels : 1;
    const size_t tile_channels = page.channels / planes;
    const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

    Image<Held> image(page.width, page.height, page.channels);
    std::vector<Stored> tile(tile_channels * tile_width * tile_height);
    uint32_t index = 0;
    for (int plane = 0; plane < planes; ++plane) {
        for (uint32_t top = 0; top < page.height; top += tile_height) {
            for (uint32_t left = 0; left < page.width; left += tile_width) {
                const size_t rows = std::min(tile_height, page.height - top);
                const tmsize_t bytes = rows * tile_width * tile_channels * sizeof(Stored);
                if (read(page.file, index++, tile.data(), bytes) != bytes) page.damaged();
                const size_t count = std::min(tile_width, page.width - left) * tile_channels;
                for (size_t y = 0; y < rows; ++y) {
                    Held* row = image.at(left, top + y) + plane;
                    for (size_t i = 0; i < count; ++i) row[i * planes] = tile[y * tile_width * tile_channels + i];
                }
            }
        }
    }
    return image;
}

// Palettes, YCbCr, CMYK and samples under 8 bits, which libtiff converts for us.
Raster read_as_rgba(const Page& page) {
    std::vector<uint32_t> packed(size_t{page.width} * page.height);
    const int as_stored = field<uint16_t>(page.file, TIFFTAG_ORIENTATION);
    if (TIFFReadRGBAImageOriented(page.file, page.width, page.height, packed.data(), as_stored, 1) == 0) page.damaged();
    Image<uint8_t> image(page.width, page.height, 3);
    for (size_t i = 0; i < image.pixels.size(); ++i) image.pixels[i] = packed[i / 3] >> (8 * (i % 3));
    return {std::move(image)};
}

Raster read_page(const Page& page) {
    const int bits = field<uint16_t>(page.file, TIFFTAG_BITSPERSAMPLE);
    const int photometric = field<uint16_t>(page.file, TIFFTAG_PHOTOMETRIC);
    if (bits < 8 || (bits == 8 && photometric != PHOTOMETRIC_MINISBLACK && photometric != PHOTOMETRIC_RGB))
        return read_as_rgba(page);

    const int format = field<uint16_t>(page.file, TIFFTAG_SAMPLEFORMAT);
    if (format == SAMPLEFORMAT_IEEEFP) {
        if (bits == 32) return {read_samples<float, float>(page), 1, false};
        if (bits == 64) return {read_samples<double, float>(page), 1, false};
    } else if (format == SAMPLEFORMAT_INT) {
        if (bits == 16) return {read_samples<int16_t, float>(page), INT16_MAX};
        if (bits == 32) return {read_samples<int32_t, float>(page), float(INT32_MAX)};
    } else {
        if (bits == 8) return {read_samples<uint8_t, uint8_t>(page)};
        if (bits == 16) return {read_samples<uint16_t, uint16_t>(page), UINT16_MAX};
        if (bits == 32) return {read_samples<uint32_t, float>(page), float(UINT32_MAX)};
    }
    fail("{}: cannot read these {}-bit TIFF samples; save them as 16-bit integers or 32-bit floats", page.path.string(),
         bits);
}

}  // namespace

Raster decode_tiff(const Path& path) {
    // libtiff would print its own complaints, among them a warning for every private tag.
    // The handlers are this file's alone, since the process may have its own.
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                               TIFFOpenOptionsFree);
    const auto ignore = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), ignore, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore, nullptr);
    const std::unique_ptr<TIFF, void (*)(TIFF*)> file(TIFFOpenExt(path.c_str(), "r", options.get()), TIFFClose);
    Page page{file.get(), path};
    if (!file) page.damaged();
    page.width = field<uint32_t>(page.file, TIFFTAG_IMAGEWIDTH);
    page.height = field<uint32_t>(page.file, TIFFTAG_IMAGELENGTH);
    page.channels = field<uint16_t>(page.file, TIFFTAG_SAMPLESPERPIXEL);
    check_image_size(path, page.width, page.height);
    if (page.channels < 1 || page.channels > 4)
        fail("{}: has {} channels, where an image has 1 to 4", path.string(), page.channels);
    Raster raster = read_page(page);
    raster.orientation = field<uint16_t>(page.file, TIFFTAG_ORIENTATION);
    return raster;
}

}  // namespace dusknet
