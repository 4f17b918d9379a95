// Bare pixels, row after row, as ffmpeg and cameras' programs write them.
#pragma once
#include <span>

#include "video/stream.h"

namespace dusknet::video {

struct PixelFormat {
    std::string_view name;  // ffmpeg's
    int channels, bits;     // 32 bits are a float
};

struct RawShape {
    int width, height;
    PixelFormat format;

    Raster make_raster() const;
};

// Those that a Raster holds as they are. Grey of 9 to 14 bits is among them, since widening it would scale its values.
std::span<const PixelFormat> stored_formats();

// WIDTHxHEIGHT[:FORMAT]. `place` starts the text of an error.
RawShape parse_raw_shape(std::string_view text, std::string_view usual_format, const std::string& place);

std::span<std::byte> bytes_of(Raster& raster);

// Grey that was saved as an ordinary video comes back as RGB with a faint tint. This makes it grey again, and leaves
// any other picture alone.
void drop_tint(Raster& raster);

// From a file, a named pipe, or "-" for standard input. With `second`, each frame is followed by its partner.
std::unique_ptr<Stream> open_raw(const Path& path, RawShape first, std::optional<RawShape> second, Patience patience);

}  // namespace dusknet::video
