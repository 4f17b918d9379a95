#include "io/depth_file.h"

#include <fmt/core.h>
#include <tiffio.h>

#include <algorithm>
#include <cmath>

#include "io/image_file.h"
#include "io/raster.h"
#include "support/harness.h"

namespace dusknet {
namespace {

constexpr int width = 20, height = 18;

// Millimetres that differ at every pixel, with a hole at the first.
template <class T>
Image<T> ramp(double units_a_millimetre = 1, T hole = 0) {
    Image<T> map(width, height, 1, hole);
    for (size_t i = 1; i < map.pixels.size(); ++i)
        map.pixels[i] = static_cast<T>((1500 + 7.0 * i) * units_a_millimetre);
    return map;
}

void check_ramp(const DepthMap& depth) {
    REQUIRE(std::pair(depth.width, depth.height) == std::pair(width, height));
    CHECK(depth.pixels[0] == no_reading);
    const Image<float> expected = ramp<float>(1e-3);
    CHECK(std::ranges::equal(depth.pixels, expected.pixels, [](float a, float b) { return std::abs(a - b) < 1e-6F; }));
}

template <class T>
std::string bytes_of(T value, bool big_endian) {
    std::string bytes(reinterpret_cast<const char*>(&value), sizeof value);
    if (big_endian) std::ranges::reverse(bytes);
    return bytes;
}

std::string pfm(const Image<float>& map, bool big_endian) {
    std::string bytes = fmt::format("Pf\n{} {}\n{}\n", width, height, big_endian ? 1 : -0.004);
    for (int y = height - 1; y >= 0; --y)
        for (int x = 0; x < width; ++x) bytes += bytes_of(*map.at(x, y), big_endian);
    return bytes;
}

template <class T>
std::string npy(const Image<T>& map, std::string_view type, bool by_columns, std::string_view shape = "18, 20") {
    const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                           by_columns ? "True" : "False", shape);
    std::string bytes = "\x93NUMPY" + bytes_of<uint16_t>(1, false) + bytes_of<uint16_t>(header.size(), false) + header;
    for (int i = 0; i < width * height; ++i)
        bytes += bytes_of(by_columns ? *map.at(i / height, i % height) : map.pixels[i], type[0] == '>');
    return bytes;
}

template <class T>
Path tiff(const Path& path, Image<T> map, int format, bool tiled) {
    constexpr int side = 16;
    TIFF* file = TIFFOpen(path.c_str(), tiled ? "wb" : "wl");
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, int{8 * sizeof(T)});
    TIFFSetField(file, TIFFTAG_SAMPLEFORMAT, format);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(file, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    if (tiled) {
        TIFFSetField(file, TIFFTAG_TILEWIDTH, side);
        TIFFSetField(file, TIFFTAG_TILELENGTH, side);
        for (int index = 0; index < 4; ++index) {
            Image<T> tile(side, side, 1);
            const int left = index % 2 * side, top = index / 2 * side;
            for (int y = top; y < std::min(top + side, height); ++y)
                std::copy_n(map.at(left, y), std::min(side, width - left), tile.at(0, y - top));
            TIFFWriteTile(file, tile.pixels.data(), left, top, 0, 0);
        }
    } else {
        TIFFSetField(file, TIFFTAG_ROWSPERSTRIP, 5);
        for (int y = 0; y < height; ++y) TIFFWriteScanline(file, map.at(0, y), y);
    }
    TIFFClose(file);
    return path;
}

template <class T>
Path png(const test::Scratch& folder, const Image<T>& image) {
    write_png(folder / "map.png", image);
    return folder / "map.png";
}

TEST_CASE("one depth map reads the same from every format") {
    const test::Scratch folder;
    const DepthUnits millimetres{1000}, metres;
    check_ramp(read_depth(png(folder, ramp<uint16_t>()), millimetres));
    check_ramp(read_depth(png(folder, ramp<uint16_t>(5)), {5000}));
    check_ramp(read_depth(png(folder, ramp<uint16_t>(8)), {.format = DepthFormat::sunrgbd}));

    std::string pgm = "P5\n20 18\n65535\n";
    Image<uint16_t> in_alpha(width, height, 4, 999), thrice(width, height, 3);
    for (size_t i = 0; const uint16_t value : ramp<uint16_t>().pixels) {
        pgm += bytes_of(value, true);
        in_alpha.pixels[4 * i + 3] = value;
        std::fill_n(&thrice.pixels[3 * i++], 3, value);
    }
    check_ramp(read_depth(folder.write("a.pgm", pgm), millimetres));
    check_ramp(read_depth(png(folder, in_alpha), millimetres));
    check_ramp(read_depth(png(folder, thrice), millimetres));

    for (const bool other_way : {false, true}) {
        const Path path = folder / "a.tiff";
        check_ramp(read_depth(tiff(path, ramp<uint16_t>(), SAMPLEFORMAT_UINT, other_way), millimetres));
        check_ramp(read_depth(tiff(path, ramp<int32_t>(1, -1), SAMPLEFORMAT_INT, other_way), millimetres));
        check_ramp(read_depth(tiff(path, ramp<float>(1e-3, NAN), SAMPLEFORMAT_IEEEFP, other_way), metres));
        check_ramp(read_depth(tiff(path, ramp<double>(1, -INFINITY), SAMPLEFORMAT_IEEEFP, other_way), millimetres));
        check_ramp(read_depth(folder.write("a.pfm", pfm(ramp<float>(1e-3, INFINITY), other_way)), metres));
        check_ramp(read_depth(folder.write("a.npy", npy(ramp<uint16_t>(), "<u2", other_way)), millimetres));
        check_ramp(read_depth(folder.write("a.npy", npy(ramp<double>(1e-3, NAN), ">f8", other_way)), metres));
    }
    for (const char* shape : {"18, 20, 1", "1, 18, 20", "1, 1, 18, 20"})
        check_ramp(read_depth(folder.write("a.npy", npy(ramp<float>(1e-3), "<f4", false, shape)), metres));
}

TEST_CASE("depth: SUN RGB-D's high bits come round, and 8 bits take a stated scale") {
    const test::Scratch folder;
    CHECK(read_depth(png(folder, Image<uint16_t>(1, 1, 1, 8 * 808 + 1)), {1000, DepthFormat::sunrgbd}).pixels[0] == 9);
    CHECK(read_depth(png(folder, Image<uint8_t>(1, 1, 1, 51)), {25.5F}).pixels[0] == 2);
}

TEST_CASE("depth that would be misread is refused with the cause") {
    const test::Scratch folder;
    const auto error = [&](const Path& path, DepthUnits units) {
        return test::error_of([&] { read_depth(path, units); });
    };
    const Path millimetres = png(folder, ramp<uint16_t>());
    CHECK_MENTIONS(error(millimetres, {}), "1000 for millimetres (RealSense, Kinect, ZED) or 5000 for TUM");
    CHECK_MENTIONS(error(millimetres, {1}), "median reading at 2760 m");
    CHECK_MENTIONS(error(millimetres, {0.001F}), "units per metre");
    CHECK_MENTIONS(error(millimetres, {1e5F}), "median reading at 0.0276 m");
    CHECK_MENTIONS(error(folder.write("a.npy", npy(ramp<int32_t>(), "<i4", false)), {}), "depth_scale");
    CHECK_MENTIONS(error(folder.write("a.npy", npy(ramp<int32_t>(), "<i4", false, "360,")), {1000}), "shape");
    CHECK_MENTIONS(error(png(folder, Image<uint8_t>(4, 4, 1, 200)), {1000}), "has 8 bits");

    ColourImage rainbow(4, 4, 3);
    rainbow.pixels[5] = 200;
    CHECK_MENTIONS(error(png(folder, rainbow), {1000}), "Colourised depth");

    const std::string whole_tiff = read_file(tiff(folder / "a.tiff", ramp<uint16_t>(), SAMPLEFORMAT_UINT, false));
    for (const std::string& whole : {whole_tiff, pfm(ramp<float>(), false)})
        CHECK_MENTIONS(error(folder.write("half", whole.substr(0, whole.size() / 2)), {1000}), "truncated");
}

TEST_CASE("depth's scale is judged on the whole map when the rows that are tried first do not clear it") {
    const auto error = [](const DepthMap& map) { return test::error_of([&] { to_depth({map, 1, false}, {}, "a"); }); };
    DepthMap sparse(4, 32, 1), striped(4, 32, 1, 2);
    *sparse.at(0, 3) = 2000;
    CHECK_MENTIONS(error(sparse), "median reading at 2000 m");
    for (const int row : {8, 24}) std::fill_n(striped.at(0, row), 4, 2000);
    CHECK(to_depth({striped, 1, false}, {}, "a").pixels == striped.pixels);
}

TEST_CASE("depth with no readings at all is not an error") {
    const test::Scratch folder;
    CHECK(read_depth(png(folder, Image<uint16_t>(2, 1, 1)), {1000}).pixels == std::vector{no_reading, no_reading});
}

TEST_CASE("depth and disparity maps are written as 16-bit PNGs") {
    const test::Scratch folder;
    write_depth(folder / "depth.png", ramp<float>(1e-3));
    check_ramp(read_depth(folder / "depth.png", {1000}));
    CHECK_MENTIONS(test::error_of([&] { write_depth(folder / "depth.png", DepthMap(1, 1, 1, 70)); }),
                   "70 m does not fit");

    Image<float> disparity(3, 1, 1);
    disparity.pixels = {no_reading, 1e-4F, 37.25F};
    write_disparity(folder / "disparity.png", disparity);
    CHECK(read_disparity(folder / "disparity.png").pixels == std::vector{no_reading, 1.F / 256, 37.25F});
    CHECK(read_disparity(folder.write("a.pfm", pfm(ramp<float>(), false))).pixels == ramp<float>().pixels);
    CHECK_MENTIONS(test::error_of([&] { read_disparity(png(folder, Image<uint8_t>(1, 1, 1, 9))); }), "16 bits");
}

TEST_CASE("real depth files read to the values that NumPy and Pillow give") {
    const auto folder = test::shared("data/depth_formats");
    if (!folder) return;
    const auto check = [](const Image<float>& map, int readings, double sum, float sample) {
        CHECK(std::ssize(map.pixels) - std::ranges::count(map.pixels, no_reading) == readings);
        double total = 0;
        for (const float value : map.pixels) total += value;
        CHECK(total == doctest::Approx(sum).epsilon(1e-4));
        CHECK(*map.at(200, 150) == doctest::Approx(sample));
    };
    check(read_depth(*folder / "tum_5000.png", {5000}), 204859, 366743.8, 2.62860F);
    check(read_depth(*folder / "mm.pgm", {1000}), 209236, 766856.9, 9.18300F);
    check(read_depth(*folder / "mm.tiff", {1000}), 306056, 112729.1, 0.37300F);
    check(read_depth(*folder / "mm.npy", {1000}), 107095, 84286.3, 0.75800F);
    check(read_depth(*folder / "metres_float.tiff", {}), 307200, 380019.1, 1.37399F);
    check(read_depth(*folder / "sunrgbd.png", {.format = DepthFormat::sunrgbd}), 162067, 318566.5, 1.71300F);
    check(read_disparity(*folder / "disparity.pfm"), 360593, 13136975.6, 12.62775F);
    // JPEG decoders differ by a level.
    CHECK(std::abs(*read_depth(*folder / "eight_bit.jpg", {32.69F}).at(200, 150) - 188 / 32.69F) < 0.035F);
}

}  // namespace
}  // namespace dusknet
