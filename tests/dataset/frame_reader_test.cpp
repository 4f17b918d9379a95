#include "dataset/frame_reader.h"

#include "io/image_file.h"
#include "support/harness.h"

namespace dusknet {
namespace {

TEST_CASE("a network of one channel reads a JPEG's own luma, as in Darknet") {
    const test::Scratch folder;
    ColourImage red(16, 16, 3);
    for (size_t i = 0; i < red.pixels.size(); i += 3) red.pixels[i] = 200;
    write_image(folder / "red.jpg", red);
    const auto pixel_for = [&](int channels) {
        const InputSpec inputs[] = {{.source = Source::colour, .channels = channels}};
        const Frame frame = FrameReader(inputs, {}).read({folder / "red.jpg"});
        return std::vector<int>(frame.colour.at(8, 8), frame.colour.at(9, 8));
    };
    CHECK(pixel_for(1) == std::vector{60, 60, 60});  // 0.299 * 200
    CHECK(pixel_for(3)[0] > 190);
}

}  // namespace
}  // namespace dusknet
