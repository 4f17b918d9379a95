// Pictures in and out. Every writer replaces its file atomically.
#pragma once
#include "core/file.h"
#include "core/image.h"

namespace dusknet {

struct Raster;

// RGB as a viewer shows it: upright, grey repeated, 16 bits scaled to 8. Alpha is left out, as in Darknet.
ColourImage read_colour(const Path& path);
ColourImage to_colour(Raster raster, const Path& path);

// Thermal, infrared or ready-made HHA, with the file type's range as 0..1 and no bits lost. It has 1 or 3 channels.
Image<float> to_intensities(const Raster& raster, const Path& path);

// JPEG or PNG, by the extension.
void write_image(const Path& path, const Image<uint8_t>& image);

void write_png(const Path& path, const Image<uint8_t>& image);
void write_png(const Path& path, const Image<uint16_t>& image);

// Whether a file's name ends like that of an image or a depth map.
bool has_image_extension(const Path& path);

}  // namespace dusknet
