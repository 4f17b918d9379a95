// A picture file's samples as they are stored, before anyone decides whether they are colour, depth or heat.
#pragma once
#include <string_view>
#include <variant>

#include "core/file.h"
#include "core/image.h"

namespace dusknet {

struct Raster {
    std::variant<Image<uint8_t>, Image<uint16_t>, Image<float>> samples;  // grey, grey + alpha, RGB or RGB + alpha
    float full_range = 255;                                               // the value that a viewer shows as white
    bool whole_numbers = true;  // in the file; signed and wide integers are held as floats
    int orientation = 1;        // as in EXIF and TIFF; read_raster() has already applied it

    int channels() const {
        return std::visit([](const auto& image) { return image.channels; }, samples);
    }
    bool is_eight_bit() const { return std::holds_alternative<Image<uint8_t>>(samples); }
};

// JPEG, PNG, TIFF, BMP, PGM, PPM, PFM or .npy, told apart by content. A file that is cut short is an error.
// With `jpeg_as_grey` a JPEG gives the luma that it stores, which differs by a level or so from that of its colours.
Raster read_raster(const Path& path, bool jpeg_as_grey = false);

bool is_grey(const Raster& raster);

// The decoders behind read_raster(). Each checks the size that a header claims before it allocates.
constexpr int64_t max_image_pixels = int64_t{1} << 27;
void check_image_size(const Path& path, int64_t width, int64_t height);
int exif_orientation(std::string_view tiff_block);
Raster decode_png(std::string_view bytes, const Path& path);
Raster decode_netpbm(std::string_view bytes, const Path& path);
Raster decode_tiff(const Path& path);

}  // namespace dusknet
