// What cameras save: arrays, maps and calibrations. JPEG, PNG, TIFF and BMP are decoded by libraries.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fuzz/target.h"
#include "io/calibration.h"
#include "io/depth_file.h"
#include "io/image_file.h"
#include "io/npy.h"
#include "io/raster.h"

namespace dusknet::fuzz {
namespace {

void check_map(const Image<float>& map) {
    require(!map.empty() && std::ranges::all_of(map.pixels, [](float it) { return std::isfinite(it) && it >= 0; }));
}

void read_picture(std::string_view input) {
    const Path path = scratch_file("picture", input);
    const Raster raster = read_raster(path);
    try_each({[&] { require(to_colour(raster, path).channels == 3); }, [&] { check_map(to_intensities(raster, path)); },
              [&] { check_map(to_depth(raster, {100}, path)); }, [&] { check_map(to_disparity(raster, path)); }});
}

std::vector<std::string> npy_seeds() {
    const auto npy = [](const char* type, const char* is_fortran, const char* shape, const std::string& data) {
        const std::string header =
            fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type, is_fortran, shape);
        return "\x93NUMPY" + bytes_of<uint16_t>({1, static_cast<uint16_t>(header.size())}) + header + data;
    };
    return {npy("<f4", "False", "2, 2", bytes_of<float>({100, 200, NAN, 0})),
            npy("<f8", "False", "1, 1, 2", bytes_of<double>({100, 0.5})),
            npy(">u2", "True", "2, 3", bytes_of<uint16_t>({1, 2, 3, 4, 5, 6})),
            npy("<i4", "False", "1L, 2L", bytes_of({1000, -1})),
            npy("|u1", "False", "1, 2, 3", "abcdef"),
            npy("|u1", "True", "3, 1, 5", "abcdefghijklmno")};
}

void read_array(std::string_view input) {
    for (const int64_t side : parse_npy(input, "fuzz.npy").shape) require(side >= 0);
    read_picture(input);
}

std::vector<std::string> netpbm_seeds() {
    return {"P2\n# text\n2 2\n1000\n0 10 500 1000\n",
            "P3 1 1 15 1 2 3",
            "P5\r\n2 1\r\n65535\r\nabcd",
            "P6\n2 1\n255\nabcdef",
            "Pf\n2 2\n-1.0\n" + bytes_of<float>({100, 200, INFINITY, 0}),
            "PF\n1 1\n-1\n" + bytes_of<float>({0.25, 0.5, 1})};
}

std::vector<std::string> calibration_seeds() {
    const std::string matrix = "[500, 0, 320, 0, 510, 240, 0, 0, 1]", turn = "[0.8, 0, 0.6, 0, 1, 0, -0.6, 0, 0.8]";
    const auto ros = [&](int shift) {
        return fmt::format(
            "image_width: 640\nimage_height: 480\ncamera_matrix: {{rows: 3, cols: 3, data: {}}}\n"
            "distortion_model: plumb_bob\nD: [-0.25, 0.1, 0, 0.5, 0]\nR: {}\n"
            "P: [400, 0, 330, {}, 0, 400, 250, 0, 0, 0, 1, 0]\n",
            matrix, turn, shift);
    };
    return {ros(0) + '\0' + ros(-48),
            ros(-48),
            fmt::format("%YAML:1.0\n---\nK_rgb: &k !!opencv-matrix\n  rows: 3\n  cols: 3\n  data: {}\nK_ir: *k\n"
                        "size: [640, 480]\n---\nR: {}\nT: [[0.05], [0], [0]]\n",
                        matrix, turn),
            fmt::format("M1: {0}\nM2: {0}\nR: {1}\nT: [-0.1, 0, 0]\n", matrix, turn),
            "Camera.fx: 500\nCamera.fy: 510\nCamera.cx: 320\nCamera.cy: 240\nCamera.k1: -0.25\n",
            fmt::format(R"({{"color": {0}, "depth": {0}, "depth_to_color": {{"rotation": {1}, "t": [0.015, 0, 0]}}}})",
                        R"({"fx": 500, "fy": 500, "ppx": 320, "ppy": "240", "coeffs": [0, 0, 0, 0, 0]})", turn),
            "P2: 700 0 600 42 0 700 180 0.2 0 0 1 0\nP3: 700 0 600 -336 0 700 180 2.1 0 0 1 0\n",
            ("P_rect_02: 700 0 600 42 0 700 180 0.2 0 0 1 0\nS_02: 640 480\n"
             "K_02: 960 0 320 0 957 224 0 0 1\nD_02: -0.3 0.2 0 0 0\nR_02: 1 0 0 0 1 0 0 0 1\nT_02: 0.06 0 0\n"
             "K_03: 900 0 320 0 902 225 0 0 1\nD_03: -0.3 0.1 0 0 0\nR_03: 1 0 0 0 1 0 0 0 1\nT_03: -0.47 0 0\n")};
}

// A zero byte parts the two files of a pair.
void read_cameras(std::string_view input) {
    const size_t end = input.find('\0');
    std::vector<Path> files = {scratch_file("first.yml", input.substr(0, end))};
    if (end != input.npos) files.push_back(scratch_file("second.yml", input.substr(end + 1)));
    const Calibration calibration = read_calibration(files, {"a.png", 640, 480});
    require(calibration.first.camera.fx > 0 && calibration.first.camera.fy > 0);
    for (const auto& partner : {calibration.depth, calibration.right}) {
        if (!partner) continue;
        const auto [x, y, z] = partner->pose.translation;
        require(std::isfinite(x) && std::isfinite(y) && std::isfinite(z));
    }
}

}  // namespace

std::vector<Target> sensor_targets() {
    return {{"npy", npy_seeds, read_array},
            {"netpbm", netpbm_seeds, read_picture, [](std::string_view input) { return input.starts_with('P'); }},
            {"calibration", calibration_seeds, read_cameras}};
}

}  // namespace dusknet::fuzz
