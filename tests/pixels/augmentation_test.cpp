#include "layers/augmentation.h"

#include <algorithm>

#include "cpu/backend.h"
#include "dataset/loader.h"
#include "dataset/show_images.h"
#include "io/image_file.h"
#include "pixels/scenes.h"
#include "support/harness.h"

namespace dusknet::test {
namespace {

using doctest::Approx;

enum Input : uint8_t { colour, linear, hha };
constexpr int images = 16, width = 64, height = 48;

struct Augmented {
    std::unique_ptr<Backend> backend = cpu::open();
    Batch batch{*backend, {{}, {Source::depth, 1, Encoding::linear}, {Source::depth}}, images, width, height};

    explicit Augmented(const Augmentation& augmentation) {
        Loader(*backend, rooms(1, 160, 120), augmentation, {.seed = 1}).load(0, batch.inputs, batch.truths);
    }
};

bool is_board(float linear_depth) { return std::abs(linear_depth - Room::board_metres / 10) < 1e-6F; }

bool holds(Box box, int x, int y, float margin) {
    return std::abs(x + 0.5F - box.x * width) < box.width * width / 2 + margin &&
           std::abs(y + 0.5F - box.y * height) < box.height * height / 2 + margin;
}

TEST_CASE("augmentation keys have Darknet's defaults and are checked") {
    auto sections =
        parse_sections("[net]\nsaturation=.5\nexposure=0\nangle=7\ndrop_stream=.1\n[yolo]\nresize=1.5\n", "a.cfg");
    const Augmentation read = read_augmentation(sections[0], sections[1]);
    CHECK(read.flip);
    CHECK(read.jitter == 0.2F);
    CHECK(read.saturation == 2);
    CHECK(read.exposure == 1);
    CHECK(read.angle == 7);
    CHECK(read.zoom == 1.5F);
    CHECK(read.drop_stream == 0.1F);
    sections = parse_sections("[net]\ndepth_holes=30\n[yolo]\n", "a.cfg");
    CHECK_MENTIONS(error_of([&] { read_augmentation(sections[0], sections[1]); }), "a.cfg:2");
}

TEST_CASE("colour, depth and boxes move together, and depth keeps its values") {
    for (const bool letter_box : {false, true}) {
        const Augmented all({0.02F, 1.2F, 1.2F, true, 0, 0.2F, 1.3F, true, letter_box});
        size_t most_labels = 0;
        for (int i = 0; i < images; ++i) {
            const Image<float> rgb = all.batch.image(colour, i), depth = all.batch.image(linear, i);
            const std::vector<Label> labels = all.batch.labels(i);
            int boxed_but_not_board = 0, board_but_not_boxed = 0, colour_disagrees = 0;
            for (int y = 0; y < height; ++y)
                for (int x = 0; x < width; ++x) {
                    const auto boxed = [&](float margin) {
                        return std::ranges::any_of(labels, [&](Label label) { return holds(label.box, x, y, margin); });
                    };
                    const bool board = is_board(*depth.at(x, y));
                    boxed_but_not_board += boxed(-1) && !board ? 1 : 0;
                    board_but_not_boxed += board && !boxed(1) ? 1 : 0;
                    colour_disagrees += !board && rgb.at(x, y)[0] > 0.7F && rgb.at(x, y)[1] < 0.2F ? 1 : 0;
                }
            CHECK(boxed_but_not_board == 0);
            CHECK(board_but_not_boxed < 50);  // a sliver, under a tenth of the board, has no box
            CHECK(colour_disagrees == 0);
            most_labels = std::max(most_labels, labels.size());
        }
        CHECK(most_labels > 1);
    }
}

TEST_CASE("HHA keeps its meaning when the image is flipped, stretched and turned") {
    const Augmented turned({.flip = true, .angle = 60, .jitter = 0.15F});
    for (int i = 0; i < images; ++i) {
        const Image<float> encoded = turned.batch.image(hha, i);
        const Box box = turned.batch.labels(i).at(0).box;
        // The board's centre is 0.075 of its distance above the optical axis, and the board leans back by 20 degrees.
        const float* centre = encoded.at(box.x * width, box.y * height);
        CHECK(255 * centre[0] == Approx(155));
        CHECK(std::abs(255 * centre[1] - 99.2F) < 8);
        CHECK(255 * centre[2] == Approx(108).epsilon(0.01));

        const Image<float> rgb = turned.batch.image(colour, i);
        std::vector<float> floor_angles;
        for (int pixel = 0; pixel < width * height; ++pixel)
            if (rgb.pixels[3 * pixel + 2] == Approx(60 / 255.0)) floor_angles.push_back(encoded.pixels[3 * pixel + 2]);
        std::ranges::sort(floor_angles);
        CHECK(255 * floor_angles.at(floor_angles.size() / 2) == Approx(38).epsilon(0.02));
    }
}

TEST_CASE("a letterbox keeps the frame's proportions, and flips happen about half the time") {
    const auto backend = cpu::open();
    const Batch batch(*backend, {{}}, 40, 32, 32);
    Loader(*backend, rooms(1, 40, 20), {.flip = true, .letter_box = true}, {}).load(0, batch.inputs, batch.truths);
    int flipped = 0;
    for (int i = 0; i < 40; ++i) {
        const Box box = batch.labels(i).at(0).box;
        CHECK(box.height == Approx(Room::board.height / 2));
        flipped += box.x == Approx(1 - Room::board.x) ? 1 : 0;
    }
    CHECK(std::abs(flipped - 20) < 10);
    CHECK(batch.image(colour).pixels[0] == 0.5F);
}

TEST_CASE("colour jitter leaves depth alone") {
    const Augmented plain({}), tinted({0.3F, 2, 2});
    CHECK(share_differing(plain.batch.image(colour), tinted.batch.image(colour), 1e-3F) > 0.5);
    CHECK(plain.batch.image(hha).pixels == tinted.batch.image(hha).pixels);
}

TEST_CASE("depth noise has the stated size, and no bias") {
    const Augmented plain({}), noisy({.depth_noise = 0.01F});
    double largest = 0;
    for (int i = 0; i < images; ++i) {
        const Image<float> before = plain.batch.image(linear, i), after = noisy.batch.image(linear, i);
        double mean = 0, variance = 0;
        for (int pixel = 0; pixel < width * height; ++pixel) {
            const double change = 0.1 / after.pixels[pixel] - 0.1 / before.pixels[pixel];
            mean += change / (width * height), variance += change * change / (width * height);
        }
        CHECK(std::abs(mean) < 0.1 * std::sqrt(variance));
        largest = std::max(largest, std::sqrt(variance));
    }
    CHECK(std::abs(largest - 0.009) < 0.0015);
    CHECK(plain.batch.image(colour).pixels == noisy.batch.image(colour).pixels);
}

TEST_CASE("an added hole is a void or loses only its normals") {
    const Augmented plain({}), holed({.depth_holes = 1});
    int voids = 0, without_normal = 0, altered = 0;
    for (int i = 0; i < images; ++i) {
        const Image<float> before = plain.batch.image(hha, i), after = holed.batch.image(hha, i);
        for (size_t at = 0; at < after.pixels.size(); at += 3) {
            if (after.pixels[at] == 0)
                ++voids;
            else if (after.pixels[at] != before.pixels[at])
                ++altered;
            else if (after.pixels[at + 2] > 0.85F && before.pixels[at + 2] < 0.85F)
                ++without_normal;
        }
    }
    CHECK(voids > 0);
    CHECK(without_normal > 0);
    CHECK(altered == 0);
}

TEST_CASE("dropping a stream blanks one source, and never the only one") {
    const Augmented dropping({.drop_stream = 1});
    int without_colour = 0;
    for (int i = 0; i < images; ++i) {
        const bool no_colour = std::ranges::max(dropping.batch.image(colour, i).pixels) == 0;
        CHECK(no_colour != (std::ranges::min(dropping.batch.image(linear, i).pixels) == 1));
        without_colour += no_colour ? 1 : 0;
    }
    CHECK(std::abs(without_colour - images / 2) < images / 2);

    const Batch alone(*dropping.backend, {{}}, 1, 8, 8);
    Loader(*dropping.backend, rooms(1, 16, 12), {.drop_stream = 1}, {}).load(0, alone.inputs, alone.truths);
    CHECK(std::ranges::max(alone.image(colour).pixels) > 0);
}

TEST_CASE("training images are saved with their streams side by side") {
    const Scratch scratch;
    const auto backend = cpu::open();
    const Batch batch(*backend, {{}, {Source::depth, 1, Encoding::linear}}, 2, 96, 64);
    Loader loader(*backend, rooms(1, 160, 120), {}, {});
    save_training_images(*backend, loader, 10, 2, batch.inputs, std::vector<std::string>{"board"}, scratch / "shown");
    const ColourImage picture = read_colour(scratch / "shown/aug_13.jpg");
    REQUIRE(picture.width == 2 * 96);
    CHECK(picture.at(29, 28)[0] == Approx(230).epsilon(0.1));
    CHECK(picture.at(96 + 29, 28)[1] == Approx(51).epsilon(0.2));
    const auto [dimmest, brightest] = std::ranges::minmax(std::span(picture.at(96 + 19, 28), 3));
    CHECK(brightest - dimmest > 40);  // the box's edge, on grey depth
}

}  // namespace
}  // namespace dusknet::test
