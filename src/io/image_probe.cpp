#include "io/image_probe.h"

#include <stb/stb_image.h>

#include <algorithm>
#include <climits>

#include "core/error.h"
#include "core/text.h"
#include "io/raster.h"

namespace dusknet {

std::pair<int, int> read_image_size(const Path& path) {
    // EXIF may turn the picture, and a PNG may keep it after the pixels.
    const std::string bytes = read_file(path);
    const bool is_plain = (bytes.starts_with("\xFF\xD8") && bytes.find("Exif") == std::string::npos) ||
                          (bytes.starts_with("\x89PNG") && bytes.find("eXIf") == std::string::npos);
    int width = 0, height = 0;
    if (is_plain && stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()),
                                          static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX)), &width, &height,
                                          nullptr) != 0) {
        check_image_size(path, width, height);
        return {width, height};
    }
    return std::visit([](const auto& image) { return std::pair(image.width, image.height); },
                      read_raster(path).samples);
}

PictureFormat picture_format(const Path& path) {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".png") return PictureFormat::png;
    if (extension != ".jpg" && extension != ".jpeg") fail("{}: a picture's name ends in .png or .jpg", path.string());
    return PictureFormat::jpeg;
}

void check_picture_path(const Path& path) {
    picture_format(path);
    const AtomicFile never_committed(path);
}

}  // namespace dusknet
