// Questions about a picture file that need none of its pixels.
#pragma once
#include <utility>

#include "core/file.h"

namespace dusknet {

// Width and height as read_raster() would give them. A plain JPEG or PNG is not decoded, so damage may go unnoticed.
std::pair<int, int> read_image_size(const Path& path);

enum class PictureFormat : uint8_t { png, jpeg };

// What write_image() would write under that name. Any other extension is an error.
PictureFormat picture_format(const Path& path);

// Fails now if write_image() would fail later for the name or the folder. It changes no file.
void check_picture_path(const Path& path);

}  // namespace dusknet
