#include "io/point_cloud.h"

#include <fmt/core.h>

#include <bit>

namespace dusknet {

size_t write_point_cloud(const Path& path, const Frame& frame) {
    const DepthMap& depth = frame.depth;
    const auto [width, height] = frame.size();
    std::string vertices;
    size_t count = 0;
    for (int v = 0; v < depth.height; ++v) {
        for (int u = 0; u < depth.width; ++u) {
            const float z = *depth.at(u, v);
            if (z == no_reading) continue;
            // The camera counts in the colour image's pixels, from their centres.
            const float x = (u + 0.5F) * width / depth.width, y = (v + 0.5F) * height / depth.height;
            const Vector3 ray = ray_through(*frame.rig.camera, frame.rig.distortion, {x - 0.5F, y - 0.5F});
            const Vector3 point{ray.x * z, ray.y * z, z};
            vertices.append(reinterpret_cast<const char*>(&point), sizeof point);
            if (!frame.colour.empty())
                vertices.append(reinterpret_cast<const char*>(frame.colour.at(int(x), int(y))), 3);
            ++count;
        }
    }
    AtomicFile file(path);
    file.write(fmt::format(
        "ply\nformat binary_{}_endian 1.0\ncomment metres; x is right, y is down, z is forward\nelement vertex {}\n"
        "property float x\nproperty float y\nproperty float z\n{}end_header\n",
        std::endian::native == std::endian::little ? "little" : "big", count,
        frame.colour.empty() ? "" : "property uchar red\nproperty uchar green\nproperty uchar blue\n"));
    file.write(vertices);
    file.commit();
    return count;
}

}  // namespace dusknet
