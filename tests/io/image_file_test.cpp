#include "io/image_file.h"

#include <algorithm>

#include "io/image_probe.h"
#include "io/raster.h"
#include "support/harness.h"

namespace dusknet {
namespace {

using namespace std::string_literals;
using Bytes = std::vector<uint8_t>;

ColourImage gradient(int width, int height) {
    ColourImage image(width, height, 3);
    for (size_t i = 0; i < image.pixels.size(); ++i) image.pixels[i] = i * 255 / image.pixels.size();
    return image;
}

std::string with_orientation(const std::string& jpeg, int orientation) {
    const std::string exif =
        "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + char(orientation) + "\0\0\0\0\0\0"s;
    return jpeg.substr(0, 2) + "\xFF\xE1\0"s + char(exif.size() + 2) + exif + jpeg.substr(2);
}

TEST_CASE("pictures come back as they were written") {
    const test::Scratch folder;
    const ColourImage image = gradient(37, 21);
    write_image(folder / "a.PNG", image);
    CHECK(read_colour(folder / "a.PNG").pixels == image.pixels);

    write_image(folder / "a.jpg", image);
    const ColourImage lossy = read_colour(folder / "a.jpg");
    REQUIRE(lossy.pixels.size() == image.pixels.size());
    CHECK(std::equal(image.pixels.begin(), image.pixels.end(), lossy.pixels.begin(),
                     [](int a, int b) { return std::abs(a - b) <= 4; }));
    CHECK_MENTIONS(test::error_of([&] { write_image(folder / "a.gif", image); }), ".png or .jpg");
}

TEST_CASE("grey, alpha and 16-bit pictures read as a viewer shows them") {
    const test::Scratch folder;
    const auto read_back = [&]<class T>(std::vector<T> pixel) {
        Image<T> image(1, 1, static_cast<int>(pixel.size()));
        image.pixels = std::move(pixel);
        write_png(folder / "a.png", image);
        return read_colour(folder / "a.png").pixels;
    };
    CHECK(read_back(Bytes{77}) == Bytes{77, 77, 77});
    CHECK(read_back(Bytes{255, 9}) == Bytes{255, 255, 255});
    CHECK(read_back(Bytes{1, 128, 254, 200}) == Bytes{1, 128, 254});
    CHECK(read_back(std::vector<uint16_t>{200 * 257, 200 * 256, 65535}) == Bytes{200, 200, 255});
    CHECK(read_colour(folder.write("a.pgm", "P2\n# ten bits\n3 1\n1023\n0 512 1023\n")).pixels ==
          Bytes{0, 0, 0, 128, 128, 128, 255, 255, 255});
    CHECK(read_colour(folder.write("a.ppm", "P6 1 1 255\n\n\x20\xFF")).pixels == Bytes{10, 32, 255});
}

TEST_CASE("EXIF orientation turns a JPEG upright") {
    const test::Scratch folder;
    ColourImage stored(32, 16, 3);
    for (int y = 0; y < 8; ++y) std::fill_n(stored.at(0, y), 3 * 8, 255);  // the first corner of the file
    write_image(folder / "plain.jpg", stored);
    const std::string jpeg = read_file(folder / "plain.jpg");

    const bool at_right[] = {false, true, true, false, false, true, true, false};
    const bool at_bottom[] = {false, false, true, true, false, false, true, true};
    for (int i = 0; i < 8; ++i) {
        CAPTURE(i);
        const ColourImage image = read_colour(folder.write("turned.jpg", with_orientation(jpeg, i + 1)));
        CHECK(image.width == (i < 4 ? 32 : 16));
        CHECK((read_image_size(folder / "turned.jpg") == std::pair(image.width, image.height)));
        CHECK(*image.at(at_right[i] ? image.width - 2 : 1, at_bottom[i] ? image.height - 2 : 1) > 240);
    }
}

TEST_CASE("the size of a JPEG or a PNG comes from its header") {
    const test::Scratch folder;
    for (const char* name : {"a.jpg", "a.png"}) {
        write_image(folder / name, gradient(37, 21));
        const std::string bytes = read_file(folder / name);
        const Path cut = folder.write("cut", bytes.substr(0, bytes.size() - 30));  // which could not be decoded
        CHECK((read_image_size(cut) == std::pair(37, 21)));
        CHECK_MENTIONS(test::error_of([&] { read_image_size(folder.write("cut", bytes.substr(0, 12))); }), "truncated");
    }
    CHECK((read_image_size(folder.write("a.pgm", "P2 2 1 255 0 0\n")) == std::pair(2, 1)));
}

TEST_CASE("a damaged picture is an error that names it") {
    const test::Scratch folder;
    const auto error = [&](const std::string& bytes) {
        return test::error_of([&] { read_colour(folder.write("bad.jpg", bytes)); });
    };
    for (const char* name : {"a.jpg", "a.png"}) {
        write_image(folder / name, gradient(64, 64));
        const std::string whole = read_file(folder / name);
        for (const size_t kept : {size_t{30}, whole.size() * 3 / 4, whole.size() - 2})
            CHECK_MENTIONS(error(whole.substr(0, kept)), "truncated");
        CHECK(error(whole + "bytes that some cameras append") == "no error");
    }
    std::string flipped = read_file(folder / "a.png");
    flipped[flipped.size() / 2] ^= 1;
    CHECK_MENTIONS(error(flipped), "bad.jpg: the image is damaged");
    CHECK_MENTIONS(error("P5 4 4 255\nabc"), "truncated");
    CHECK_MENTIONS(error("P5 4 x 255\nabc"), "damaged");
    CHECK_MENTIONS(error(""), "empty");
    CHECK_MENTIONS(error("<html>Not found</html>"), "is not a JPEG");
}

TEST_CASE("a picture past the size limit is refused by its header") {
    const test::Scratch folder;
    write_image(folder / "a.jpg", gradient(16, 16));
    std::string jpeg = read_file(folder / "a.jpg");
    jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\x50\0\x50\0"s);
    for (const std::string& bytes : {jpeg, "P5 20480 20480 65535\n"s, "Pf 20480 20480 -1\n"s})
        CHECK_MENTIONS(test::error_of([&] { read_raster(folder.write("big", bytes)); }),
                       "20480x20480 is over the limit");
}

TEST_CASE("a thermal picture keeps all 16 bits") {
    const test::Scratch folder;
    Image<uint16_t> heat(2, 1, 1);
    heat.pixels = {29315, 29316};
    write_png(folder / "a.png", heat);
    const Image<float> image = to_intensities(read_raster(folder / "a.png"), "a.png");
    CHECK(image.channels == 1);
    CHECK(image.pixels == std::vector{29315.F / 65535, 29316.F / 65535});

    const Raster degrees{Image<float>(1, 1, 1, 36.6F), 1, false};
    CHECK_MENTIONS(test::error_of([&] { to_intensities(degrees, "a.tiff"); }), "from 0 to 1");
}

}  // namespace
}  // namespace dusknet
